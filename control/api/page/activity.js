import { get } from "./api.js";
import { summaryOf } from "./changes.js";
import { byId, empty, hostLink, linkTo, make, quiet, searchLink, table } from "./dom.js";
import { fill } from "./fill.js";
import { clientText, stageNames, time, wordBadge } from "./format.js";

const shown = 12;

// The journal may have dropped some of the last events, and then has fewer than are shown.
async function latest(head) {
  try {
    return await get("events", { after: Math.max(0, head - shown), limit: shown });
  } catch (error) {
    if (error.status === 410) return get("events", { limit: shown });
    throw error;
  }
}

function machineOf({ host, hostname, mac, address }) {
  if (host) return hostLink(host, "a.name");
  return hostname ? linkTo(mac ?? address, make("a.name", clientText(hostname))) : searchLink(mac);
}

function rowOf(event) {
  const type = [wordBadge(event.type), " ", quiet(stageNames[event.stage])];
  const start = [event.seq, time(event.time), type];
  if (event.type === "changed") return [...start, summaryOf(event), event.author];
  if (event.address === null) return [...start, quiet(`version ${event["config-version"]}`), null];
  return [...start, searchLink(event.address), machineOf(event)];
}

let shownHead = null;

export async function refreshEvents(head) {
  if (head === shownHead) return;
  const rows = (await latest(head)).events.reverse().map(rowOf);
  fill(
    byId("events"),
    rows.length > 0 ? table(["Time", "Event", "What", "Who"], rows) : empty("None yet.")
  );
  shownHead = head;
}
