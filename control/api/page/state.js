// What /v1/status tells: the state, the warnings, the figures and the drops.

import { badge, byId, empty, facts, make, quiet, table } from "./dom.js";
import { fill } from "./fill.js";
import { counted, duration, number, rate, time, withCode } from "./format.js";
import { dropped, ratesOf, received, sent, sparkline } from "./rates.js";

const noLeases = "No lease is granted or renewed.";

function alarmOf({ store, cluster, ports }) {
  if (store.state === "stalled") return ["The disk is stalled", `${noLeases} Check the device.`];
  if (store.state === "full") return ["The disk is full", `${noLeases} Free some space.`];
  if (cluster?.role === "alone") return ["Serving alone", "No other node can take over."];
  if (cluster?.["in-grace"])
    return ["No quorum", "This node serves only reserved hosts and the leases that it knows."];
  if (cluster && !cluster.quorum)
    return ["No quorum", "etcd does not answer, so this node grants nothing."];
  if (!ports.some((port) => port.up)) return ["No port is up", "No client can reach this server."];
  if (cluster?.role === "unfit")
    return ["This standby is unfit", "Its disk is full, or no port has an address."];
  return null;
}

function stateBadge({ serving, cluster }) {
  if (serving) return badge("Serving", "good");
  if (cluster?.role === "standby") return badge("Standby", "info");
  return badge(cluster?.role ?? "Not serving", "warn");
}

function showAlarm(title, advice) {
  fill(byId("alarm"), make("p", make("strong", title), make("span", advice)));
  document.title = `⚠ ${title} · Leasehold`;
}

function clearAlarm() {
  fill(byId("alarm"));
  document.title = "Leasehold";
}

let lastHeard = null;

export function showLostContact(error) {
  const since = lastHeard ? ["What is shown is as of ", time(lastHeard), "."] : null;
  showAlarm("The server does not answer", [error.status !== 0 && `${error.message}. `, since]);
  fill(byId("state"), badge("No contact", "bad"));
  document.body.classList.add("stale");
}

export function clearState() {
  document.body.classList.remove("stale");
  clearAlarm();
  fill(byId("state"));
}

export function showState(status) {
  lastHeard = new Date().toISOString();
  document.body.classList.remove("stale");
  const alarm = alarmOf(status);
  if (alarm) showAlarm(...alarm);
  else clearAlarm();
  const { cluster } = status;
  fill(
    byId("state"),
    alarm ? badge(alarm[0], "bad") : stateBadge(status),
    quiet(cluster && `${cluster.node} of ${cluster.name} · `, `up ${duration(status.uptime)}`),
  );
  fill(
    byId("warnings"),
    status.warnings.map((text) => make("p", make("strong", "Warning"), make("span", text)))
  );
}

function tile(selector, title, figure, detail) {
  return make(selector, make("h2", title), make("p.figure", figure), detail);
}

function rateTile(selector, title, rates) {
  const figure = [rates.length > 0 ? rate(rates.at(-1)) : "–", make("small", " /s")];
  return tile(selector, title, figure, sparkline(rates));
}

export function showTiles(status) {
  const { leases, observed } = status;
  const conflicts = observed.conflicts > 0;
  const drains = leases.draining > 0;
  const until = status["draining-until"] && ["until ", time(status["draining-until"])];
  const drainEnd = make("p.quiet", drains ? until ?? "with no end" : "none");
  fill(
    byId("tiles"),
    tile(
      "div.card", "Active leases", number(leases.active),
      empty(`${number(leases.offered)} offered · ${number(leases.declined)} declined`)
    ),
    tile(drains ? "div.card.warn" : "div.card", "Draining", number(leases.draining), drainEnd),
    tile(
      conflicts ? "div.card.bad" : "div.card", "Without a lease", number(observed.addresses),
      empty(counted(observed.conflicts, "conflict"))
    ),
    rateTile("div.card", "Requests", ratesOf(received)),
    rateTile("div.card", "Replies", ratesOf(sent)),
    rateTile("div.card.drops", "Drops", ratesOf(dropped)),
  );
}

// What is happening now comes first.
export function showDrops(status, meanings) {
  const reasons = Object.keys({ ...status.drops, ...status.refusals }).map((name) => {
    const count = ({ drops, refusals }) => (drops[name] ?? 0) + (refusals[name] ?? 0);
    return { name, total: count(status), now: ratesOf(count).at(-1) ?? 0 };
  });
  reasons.sort((a, b) => b.now - a.now || b.total - a.total);
  const rows = reasons.map(({ name, total, now }) => [
    name,
    [make("code", name), make("p.quiet", withCode(meanings[name] ?? ""))],
    now > 0 ? make("strong.bad", rate(now)) : quiet("0"),
    number(total),
  ]);
  fill(
    byId("drops"),
    rows.length > 0 ? table(["Reason", "#Now /s", "#Total"], rows)
                    : empty("Nothing since the start.")
  );
}

function portFact(port) {
  const traffic = `${port.driver} · ${number(port.received)} in · ${number(port.sent)} out`;
  return [
    `Port ${port.interface}`,
    [port.up ? badge("up", "good") : badge("down", "bad"), " ", quiet(traffic)]
  ];
}

function consumerFact(consumer) {
  const fails = consumer.state === "failing";
  const lag = quiet(counted(consumer.lag, "event"), " behind");
  const state = badge(consumer.state, fails ? "bad" : "good");
  return [`Consumer ${consumer.name}`, [state, " ", lag, fails && empty(consumer["last-error"])]];
}

function nodeFact({ node, role, event }) {
  const tone = { active: "good", standby: "info", dead: "bad" }[role] ?? "warn";
  return [`Node ${node}`, [badge(role, tone), " ", quiet(`at event ${number(event)}`)]];
}

export function showServer(status) {
  const { store } = status;
  const queues =
    quiet(`at event ${number(store.head)} · ${number(store["parked-replies"])} replies waiting`);
  fill(byId("server"), facts([
    ["Store", [badge(store.state, store.state === "ok" ? "good" : "bad"), " ", queues]],
    ...status.ports.map(portFact),
    ...status.notify.map(consumerFact),
    ...(status.cluster?.nodes ?? []).map(nodeFact),
    ["Configuration", `version ${status["config-version"]}`],
    ["Release", `${status.version}, with ${counted(status.workers, "worker")}`],
  ]));
}
