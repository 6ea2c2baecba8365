// All about one address, MAC or host.

import { get } from "./api.js";
import { changesOf } from "./changes.js";
import { badge, card, empty, facts, hostLink, keyed, make, quiet, searchLink } from "./dom.js";
import { refusalOf } from "./fill.js";
import { addressOf, clientText, end, number, time, wordBadge } from "./format.js";
import { lastRequestCard } from "./refused.js";
import { bootCard, historyCard } from "./timeline.js";

// Enough to reach back over a day of renewals to the boot.
const eventsAsked = 1000;

function standingOf(standing) {
  const { lease, observation } = standing;
  const held = lease?.state !== "ended" ? lease : null;
  return keyed(standing.address, make(
    "article.standing",
    make("div.heading", make("h3.mono", addressOf(standing)), wordBadge(standing.state)),
    facts([
      ["State", standing.why],
      ["Place", standing.where],
      ["Ends", held && end(held.ends)],
      ["MAC", searchLink(standing.mac)],
      ["Host", hostLink(held?.host)],
      ["Calls itself", clientText(held?.hostname)],
      ["Last seen", observation && time(observation["last-seen"])],
    ]),
  ));
}

function standingsCard({ addresses, omitted }) {
  return card(
    addresses.length === 1 ? "Address" : "Addresses",
    addresses.length > 0 ? make("div.standings", addresses.map(standingOf))
                         : empty("It holds none."),
    omitted > 0 && empty(`And ${number(omitted)} more.`),
  );
}

const sources = { file: "the configuration", api: "the API", dnsmasq: "dnsmasq's files" };

function hostCard(host) {
  const list = (items) => items.length > 0 && make("p.names", items);
  const labels = Object.entries(host.labels).map(([key, value]) => `${key}=${value}`);
  const once = host["boot-once"];
  return card("Host", facts([
    ["Next boot", once && [make("code", once), " ", badge("once", "warn")]],
    ["Boot profile", host.boot ? make("code", host.boot) : quiet("that of its class or subnet")],
    ["Labels", list(labels.map((label) => make("code.label", label)))],
    ["MACs", list(host.macs.map((mac) => searchLink(mac)))],
    ["Switch ports", list(host["switch-ports"].map((port) => make("span", clientText(port))))],
    ["Requests", host.ignore && badge("ignored", "bad")],
    ["Defined by", sources[host.source]],
  ]));
}

// An address's host is its holder's, or else the one that it is reserved for.
function hostNameIn({ host, addresses }) {
  const held = addresses.find((each) => each.state === "active" || each.state === "draining");
  return host ?? (held ? held.lease.host : addresses[0]?.["reserved-for"]);
}

// A host may have been removed while its lease goes on.
async function hostNamed(name) {
  return get(`hosts/${encodeURIComponent(name)}`).catch((error) => {
    if (error.status !== 404) throw error;
  });
}

// Those that the machine is known by, the one that asked last first.
function macsOf(subject, shown, host) {
  if (subject.mac) return [subject.mac];
  const holders = shown.addresses.map((each) => each.mac);
  const macs = [shown["last-request"]?.mac, ...holders, ...host?.macs ?? []];
  return [...new Set(macs.filter(Boolean))];
}

// `subject` is the parameter of /v1/show. The `state` differs when the machine has done anything.
export async function subjectView(subject) {
  const [[kind, name]] = Object.entries(subject);
  const shown = await get("show", { ...subject, events: eventsAsked });
  const hostName = kind === "address" ? hostNameIn(shown) : shown.host;
  const [host, changes] = hostName
    ? await Promise.all([hostNamed(hostName), changesOf({ host: hostName }).catch(refusalOf)])
    : [];
  const macs = macsOf(subject, shown, host);
  const title = make(
    "h1", quiet({ address: "Address ", mac: "Machine ", host: "Host " }[kind]),
    make("span.mono", name), kind !== "host" && host && [quiet(" of host "), hostLink(host.name)]
  );
  return {
    top: [title, bootCard(shown.history, kind === "address")],
    records: [host && hostCard(host), lastRequestCard(shown), standingsCard(shown)],
    history: [changes && card("Changes", changes), historyCard(shown, kind === "mac")],
    machine: (macs.length > 0 || host) && {
      macs, state: JSON.stringify([host, shown.addresses, shown["last-request"]])
    },
  };
}
