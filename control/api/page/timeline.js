// A machine's events as its last boot, and as a history.

import { card, empty, make, quiet, searchLink } from "./dom.js";
import { counted, duration, stageNames, time, wordBadge } from "./format.js";

const steps = ["Firmware", "iPXE", "Operating system"];
const stepOf = (event) => ({ pxe: 0, http: 0, ipxe: 1, system: 2 })[event.stage];

// An event for each step, since the machine last went back to an earlier one: a loader's last try,
// and the system's first lease.
function lastBoot(history) {
  let boot = [];
  for (const event of history) {
    const step = stepOf(event);
    if (step === undefined) continue;
    if (step < boot.length - 1) boot = [];
    if (event.stage !== "system" || !boot[step]) boot[step] = event;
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
    make("p.quiet", event["vendor-class"]),
  );
}

// An address may have had several holders. Its boot is that of the last one.
export function bootCard(history, isOfAddress) {
  const holder = history.findLast((event) => event.stage)?.mac;
  const boot = lastBoot(history.filter((event) => !isOfAddress || event.mac === holder));
  return boot.length > 0 &&
    card("Last boot", make("ol.boot", steps.map((title, step) => bootStep(boot, title, step))));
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
      Object.assign(last, { count: last.count + 1, since: event.time });
    } else {
      lastOf.set(event.address, { event, count: 1 });
      entries.push(lastOf.get(event.address));
    }
  }
  return entries;
}

function entryOf({ event, count, since }, isOfMac) {
  const details = [
    stageNames[event.stage],
    event.by && `by the ${event.by}`,
    event.hostname && `“${event.hostname}”`,
    event.relay && `through ${event.relay}`,
  ].filter(Boolean);
  return make(
    "li",
    time(event.time),
    make("span", wordBadge(event.type)),
    make(
      "span", searchLink(event.address), " ", !isOfMac && searchLink(event.mac), " ",
      quiet(details.join(" · "), count > 1 && [` · ${count} times since `, time(since)])
    ),
  );
}

export function historyCard({history, searched}, isOfMac) {
  const bound = !searched["whole-journal"] &&
    make(
      "p.quiet", `From the last ${counted(searched.events, "event")}, since `, time(searched.since),
      "."
    );
  const entries = withoutRepeats(history).map((entry) => entryOf(entry, isOfMac));
  return card(
    "History", entries.length > 0 ? make("ol.history", entries) : empty("No event is on record."),
    bound
  );
}
