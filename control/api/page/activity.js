import { get } from "./api.js";
import { byId, empty, fill, linkTo, make, quiet, searchLink, table } from "./dom.js";
import { stageNames, time, wordBadge } from "./format.js";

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

function rowOf(event) {
  const type = [wordBadge(event.type), " ", quiet(stageNames[event.stage])];
  if (event.address === null)
    return [time(event.time), type, quiet(`version ${event["config-version"]}`), null];
  const name = event.host ?? event.hostname;
  const machine =
    name ? linkTo(event.mac ?? event.address, make("a.name", name)) : searchLink(event.mac);
  return [time(event.time), type, searchLink(event.address), machine];
}

let shownHead = null;

export async function refreshEvents(head) {
  if (head === shownHead) return;
  const rows = (await latest(head)).events.reverse().map(rowOf);
  fill(
    byId("events"),
    rows.length > 0 ? table(["Time", "Event", "Address", "Machine"], rows) : empty("None yet.")
  );
  shownHead = head;
}
