// What the server remembers of its decisions: whom it turned away, and a machine's last request.

import { get } from "./api.js";
import {
  badge, byId, card, empty, facts, hostLink, make, quiet, searchLink, table
} from "./dom.js";
import { fill, refusalOf } from "./fill.js";
import { clientText, counted, number, stageNames, time, withCode } from "./format.js";

const shown = 8;

function portOf(decision) {
  const [circuit, remote] = [decision["circuit-id"], decision["remote-id"]].map(clientText);
  return [circuit, remote].filter(Boolean).join(" on ");
}

function placeOf(decision) {
  const way = decision.relay ? `through ${decision.relay}` : decision.subnet;
  return [portOf(decision), way].filter(Boolean).join(" · ");
}

function causeOf({ kind, reason, explanation }) {
  const word = kind === "refused" ? reason : kind ?? reason;
  return [
    word && badge(word, kind === "wrong-rack" ? "warn" : "bad"),
    explanation && empty(withCode(explanation))
  ];
}

function rowOf(each) {
  const machine =
    hostLink(each.host) ?? searchLink(each.mac) ?? make("code", each["client-id"] ?? each.relay);
  return [
    [each.mac ?? each["client-id"], each.relay, each.family, each.kind].join(),
    [machine, empty(placeOf(each))],
    causeOf(each),
    [time(each.time), each.count > 1 && empty(counted(each.count, "time"))],
  ];
}

function listOf({ refused, omitted, missed, serving }) {
  const none = serving ? "None is on record." : "Only a server that answers clients knows them.";
  return [
    refused.length > 0 ? table(["Machine", "Why", "Last asked"], refused.map(rowOf)) : empty(none),
    omitted > 0 && empty(withCode(`And ${number(omitted)} more; see \`leasectl refused\`.`)),
    missed > 0 && empty(`${counted(missed, "request")} came too fast to be recorded.`),
  ];
}

export async function refreshRefused() {
  fill(byId("refused"), await get("refused", { limit: shown }).then(listOf, refusalOf));
}

export function lastRequestCard({ "last-request": last, "last-boot": boot }) {
  if (!last) return null;
  const answer =
    [last.answer?.toUpperCase() ?? "none", last.address && [" of ", searchLink(last.address)]];
  const bootFile = boot && [
    boot["boot-file"] ? make("code", clientText(boot["boot-file"])) : causeOf(boot),
    make("p.quiet", `for ${stageNames[boot.stage]} at `, time(boot.time)),
  ];
  return card("Last request", facts([
    ["Time", time(last.time)],
    ["Request", [last.request?.toUpperCase(), " ", quiet(stageNames[last.stage])]],
    ["Vendor class", clientText(last["vendor-class"])],
    ["Switch port", portOf(last)],
    ["Relay", last.relay],
    ["Subnet", searchLink(last.subnet)],
    ["Answer", answer],
    ["Why", causeOf(last)],
    ["Last boot file", bootFile],
  ]));
}
