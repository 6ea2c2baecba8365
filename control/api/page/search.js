// The page of one subject, or of what a search has found.

import { get } from "./api.js";
import { forgetDecision, refreshDecision } from "./decision.js";
import { byId, card, empty, hostLink, make, quiet, searchLink, table } from "./dom.js";
import { fill, refusalOf } from "./fill.js";
import { clientText, end, wordBadge } from "./format.js";
import { subjectView } from "./subject.js";

const hint = "Try an address or its start, a range, some bytes of a MAC, or a piece of a name.";

// The `text` that is searched for, and its `subject` once that is known.
let wanted = null;
let latestRequest = 0;

// A search that finds just one machine leads straight to it.
function onlyMachineIn({ leases, hosts, complete }) {
  const macs = new Set(leases.map((lease) => lease.mac));
  if (!complete || hosts.length > 1) return null;
  if (hosts.length === 1)
    return leases.every((lease) => lease.host === hosts[0]) ? { host: hosts[0] } : null;
  return macs.size === 1 && leases[0].mac ? { mac: leases[0].mac } : null;
}

function listCards(text, { leases, hosts, complete }) {
  const rows = leases.map((lease) => [
    lease.address,
    searchLink(lease.address),
    wordBadge(lease.state),
    searchLink(lease.mac),
    hostLink(lease.host, "a.name"),
    lease.hostname && make("span.name", clientText(lease.hostname)),
    end(lease.ends),
  ]);
  const nothing = rows.length + hosts.length === 0;
  return [
    make("h1", quiet("Search for "), make("span.mono", text)),
    rows.length > 0 &&
      card("Leases", table(["Address", "State", "MAC", "Host", "Calls itself", "Ends"], rows)),
    hosts.length > 0 && card("Hosts", make("p.names", hosts.map((name) => hostLink(name)))),
    nothing && card("Nothing found", empty(hint)),
    !complete && empty("The search stopped early. Narrow it, or use leasectl leases."),
  ];
}

async function viewOf(search) {
  if (!search.subject) {
    const found = await get("search", { text: search.text });
    search.subject = found.subject ?? onlyMachineIn(found);
    if (!search.subject) return { top: listCards(search.text, found) };
  }
  return subjectView(search.subject);
}

function show({ top, records, history }) {
  fill(byId("found"), top);
  fill(byId("records"), records);
  fill(byId("history"), history);
}

export function beginSearch(text, subject) {
  wanted = { text, subject };
  ++latestRequest;
  forgetDecision();
  show({ top: empty("Searching…") });
}

export async function refreshSearch(configVersion) {
  const request = ++latestRequest;
  const view =
    await viewOf(wanted).catch((error) => ({ top: card("The search failed", refusalOf(error)) }));
  if (request !== latestRequest) return;
  show(view);
  if (view.machine) await refreshDecision(view.machine, configVersion);
  else forgetDecision();
}
