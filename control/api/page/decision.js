// What the server would answer to a machine now, and why.

import { get } from "./api.js";
import { badge, byId, empty, facts, keyed, make } from "./dom.js";
import { fill, refusalOf } from "./fill.js";
import { time, withCode } from "./format.js";

const askers = {
  "As it last asked": {},
  "BIOS": { arch: "bios" },
  "UEFI x64": { arch: "uefi-x64" },
  "UEFI ARM64": { arch: "uefi-arm64" },
  "HTTP boot x64": { arch: "http-x64" },
  "iPXE": { ipxe: true },
  "Operating system": { "vendor-class": "Linux" },
};

const noMac = "This host has no MAC, and no machine has matched it yet. Try `leasectl explain`.";

// What the answer on the page was made from. An explanation copies the leases of a link and may
// send probes, so it is asked for again only when this changes.
let basis = null;
let latestRequest = 0;

function stepOf({ topic, text, key, file, line }) {
  const source = [key && make("code", key), key && file && " · ", file, line > 0 && `:${line}`];
  return [topic, [withCode(text), (key || file) && make("p.quiet", source)]];
}

function explanationOf({ outcome, reason, steps }) {
  return [
    make("p.outcome", reason && [badge(reason, "bad"), " "], withCode(outcome)),
    facts([...steps.map(stepOf), ["as of", time(new Date().toISOString())]]),
  ];
}

async function explain() {
  const request = ++latestRequest;
  const mac = byId("asker-mac").value;
  if (!mac) return fill(byId("explanation"), empty(withCode(noMac)));
  try {
    const answer = await get("explain", { mac, ...askers[byId("asker").value] });
    if (request === latestRequest) fill(byId("explanation"), explanationOf(answer));
  } catch (error) {
    if (request !== latestRequest) return;
    if (error.concernsWholePage || error.status >= 500) basis = null;  // so it is tried again
    fill(byId("explanation"), refusalOf(error));
  }
}

export function forgetDecision() {
  ++latestRequest;
  basis = null;
  byId("decision").hidden = true;
  byId("asker").selectedIndex = 0;
  fill(byId("asker-mac"));
  fill(byId("explanation"));
}

export async function refreshDecision({ macs, state }, configVersion) {
  const menu = byId("asker-mac");
  const chosen = menu.value;
  fill(menu, macs.map((mac) => keyed(mac, make("option", mac))));
  menu.value = macs.includes(chosen) ? chosen : macs[0];
  menu.hidden = macs.length < 2;
  byId("decision").hidden = false;
  const before = basis;
  basis = `${configVersion} ${state}`;
  if (basis !== before) await explain();
}

export function wireDecision(onFailure) {
  fill(byId("asker"), Object.keys(askers).map((name) => make("option", name)));
  const ask = () => {
    fill(byId("explanation"), empty("Asking…"));
    explain().catch(onFailure);
  };
  byId("asker").addEventListener("change", ask);
  byId("asker-mac").addEventListener("change", ask);
  byId("explain").addEventListener("click", ask);
}
