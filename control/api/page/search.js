import { get } from "./api.js";
import { byId, card, empty, make, quiet, searchLink, table } from "./dom.js";
import { end, wordBadge } from "./format.js";
import { subjectCards } from "./subject.js";

const hint = "Try an address, a range, a prefix, some bytes of a MAC, or a piece of a name.";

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
    searchLink(lease.address),
    wordBadge(lease.state),
    searchLink(lease.mac),
    searchLink(lease.host, "a.name"),
    make("span.name", lease.hostname),
    end(lease.ends),
  ]);
  const nothing = rows.length + hosts.length === 0;
  return [
    make("h1", quiet("Search for "), make("span.mono", text)),
    rows.length > 0 &&
      card("Leases", table(["Address", "State", "MAC", "Host", "Calls itself", "Ends"], rows)),
    hosts.length > 0 && card("Hosts", make("p.names", hosts.map((name) => searchLink(name, "a")))),
    nothing && card("Nothing found", empty(hint)),
    !complete && empty("The search stopped early. Narrow it, or use leasectl leases."),
  ];
}

async function cardsFor(text) {
  const found = await get("search", { text });
  const subject = found.subject ?? onlyMachineIn(found);
  return subject ? subjectCards(subject) : listCards(text, found);
}

export async function showSearch(text) {
  const request = ++latestRequest;
  const back = Object.assign(make("a", "‹ Overview"), { href: "#" });
  const show = (cards) => byId("result").replaceChildren(make("p", back), ...cards.filter(Boolean));
  show([empty("Searching…")]);
  const cards = await cardsFor(text
  ).catch((error) => [card("The search failed", make("p.bad", error.message))]);
  if (request === latestRequest) show(cards);
}
