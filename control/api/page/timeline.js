// A machine's events as its last boot, and as a history.

import { card, empty, keyed, make, quiet, searchLink } from "./dom.js";
import { clientText, counted, duration, stageNames, time, wordBadge } from "./format.js";

const steps = ["Firmware", "iPXE", "Operating system"];
const stepOf = (event) => ({ pxe: 0, http: 0, ipxe: 1, system: 2 })[event.stage];

// No boot waits longer than this between two of its steps.
const maxPauseMs = 30 * 60_000;

// A running system is granted one lease for each of these: a NIC's IPv4 address, and each IA.
const bindingOf = (event) => [event.mac, event.iaid, "prefix-length" in event].join();

// An event for each step of the last boot: a loader's last try, and the system's first lease.
function lastBoot(history) {
  let boot = [];
  const bindings = new Set();
  for (const event of history) {
    const step = stepOf(event);
    if (step === undefined) continue;
    const isSystem = event.stage === "system";
    const isLate = new Date(event.time) - new Date(boot.at(-1)?.time) > maxPauseMs;
    // A renewal tells nothing of a boot, unless it is the system's first word after a loader's.
    const followsLoader = boot.length > 0 && !boot[2];
    if (isSystem && event.type !== "granted" && !followsLoader) {
      bindings.add(bindingOf(event));
      continue;
    }
    const startsOver = isSystem ? bindings.has(bindingOf(event)) : step < boot.length - 1;
    if (boot.length === 0 || isLate || startsOver) {
      boot = [];
      bindings.clear();
    }
    if (isSystem) bindings.add(bindingOf(event));
    if (!isSystem || !boot[step]) boot[step] = event;
  }
  return boot;
}

function bootStep(boot, title, step) {
  const event = boot[step];
  if (!event)
    return make("li", make("h3", title), empty(step < boot.length ? "not seen" : "no lease yet"));
  const before = boot.slice(0, step).findLast(Boolean);
  const later =
    before && quiet(` +${duration((new Date(event.time) - new Date(before.time)) / 1000)}`);
  return make(
    "li.reached",
    make("h3", title, step === 0 && quiet(` ${stageNames[event.stage]}`)),
    make("p", time(event.time), later),
    make("p", searchLink(event.address)),
    make("p.quiet", clientText(event["vendor-class"])),
  );
}

// An address may have had several holders. Its boot is that of the last one.
export function bootCard(history, isOfAddress) {
  const holder = history.findLast((event) => event.stage)?.mac;
  const boot = lastBoot(history.filter((event) => !isOfAddress || event.mac === holder));
  return boot.length > 0 && card(
    "Last boot", make("ol.boot", steps.map((title, step) => bootStep(boot, title, step))),
    !boot[0] && !boot[1] && empty("No firmware asked for a lease, so this was no network boot."),
  );
}

// The latest first. An address's run of plain renewals is one entry.
function withoutRepeats(history) {
  const entries = [];
  const lastOf = new Map();
  for (const event of [...history].reverse()) {
    const last = lastOf.get(event.address);
    const repeats = event.type === "renewed" && last?.event.type === "renewed" &&
      last.event.stage === event.stage;
    if (repeats) {
      Object.assign(last, { count: last.count + 1, since: event.time, first: event.seq });
    } else {
      lastOf.set(event.address, { event, count: 1, first: event.seq });
      entries.push(lastOf.get(event.address));
    }
  }
  return entries;
}

function entryOf({ event, count, since, first }, isOfMac) {
  const details = [
    stageNames[event.stage],
    event.by && `by the ${event.by}`,
    event.hostname && `“${clientText(event.hostname)}”`,
    event.relay && `through ${event.relay}`,
  ].filter(Boolean);
  return keyed(first, make(
    "li",
    time(event.time),
    make("span", wordBadge(event.type)),
    make(
      "span", searchLink(event.address), " ", !isOfMac && searchLink(event.mac), " ",
      quiet(details.join(" · "), count > 1 && [` · ${count} times since `, time(since)])
    ),
  ));
}

export function historyCard({history, searched}, isOfMac) {
  const bound = !searched["whole-journal"] &&
    make(
      "p.quiet", `From the last ${counted(searched.events, "event")}, since `, time(searched.since),
      "."
    );
  // A host's changes have a card of their own.
  const ofAddresses = history.filter((event) => event.address);
  const entries = withoutRepeats(ofAddresses).map((entry) => entryOf(entry, isOfMac));
  return card(
    "History", entries.length > 0 ? make("ol.history", entries) : empty("No event is on record."),
    bound
  );
}
