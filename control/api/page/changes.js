// Who changed what.

import { get } from "./api.js";
import { byId, empty, hostLink, make, searchLink, table } from "./dom.js";
import { fill, refusalOf } from "./fill.js";
import { number, time } from "./format.js";

const asked = 200;
const shown = 6;

function objectOf(object) {
  const [, kind, name] = object.match(/^(host|subnet|address) (.+)$/) ?? [];
  if (!kind) return object;
  return [`${kind} `, kind === "host" ? hostLink(name) : searchLink(name)];
}

export const summaryOf = ({ action, object }) => [`${action} `, objectOf(object)];

// What one request did alike to many objects is one row, so that it does not hide the others.
function runsIn(changes) {
  const runs = [];
  for (const change of changes) {
    const last = runs.at(-1)?.change;
    const keys = ["time", "author", "action", "config-version"];
    if (keys.every((key) => change[key] === last?.[key])) ++runs.at(-1).others;
    else runs.push({ change, others: 0 });
  }
  if (changes.length === asked) runs.at(-1).isCut = true;
  return runs;
}

function rowOf({ change, others, isCut }) {
  const rest = others > 0 ? ` and ${isCut ? "at least " : ""}${number(others)} more`
                          : change.detail && empty(change.detail);
  return [
    change.seq, time(change.time), make("strong.author", change.author), [summaryOf(change), rest]
  ];
}

// The parameters are those of /v1/changes.
export async function changesOf(parameters) {
  const { changes } = await get("changes", { ...parameters, limit: asked });
  const rows = runsIn(changes).slice(0, shown).map(rowOf);
  return rows.length > 0 ? table(["Time", "Author", "Change"], rows) : empty("None is on record.");
}

export async function refreshChanges() {
  fill(byId("changes"), await changesOf({}).catch(refusalOf));
}
