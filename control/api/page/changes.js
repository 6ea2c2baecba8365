// Who changed what.

import { get } from "./api.js";
import { byId, empty, hostLink, make, searchLink, table } from "./dom.js";
import { fill, refusalOf } from "./fill.js";
import { time } from "./format.js";

const shown = 10;

function objectOf(object) {
  const [, kind, name] = object.match(/^(host|subnet|address) (.+)$/) ?? [];
  if (!kind) return object;
  return [`${kind} `, kind === "host" ? hostLink(name) : searchLink(name)];
}

export const summaryOf = ({ action, object }) => [`${action} `, objectOf(object)];

// The parameters are those of /v1/changes.
export async function changesOf(parameters) {
  const { changes } = await get("changes", { ...parameters, limit: shown });
  const rows = changes.map((change) => [
    change.seq,
    time(change.time),
    make("strong", change.author),
    [summaryOf(change), change.detail && empty(change.detail)],
  ]);
  return rows.length > 0 ? table(["Time", "Author", "Change"], rows) : empty("None is on record.");
}

export async function refreshChanges() {
  fill(byId("changes"), await changesOf({}).catch(refusalOf));
}
