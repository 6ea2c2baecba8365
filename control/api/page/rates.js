// Rates, from the counters in one status after another.

import { makeSvg } from "./dom.js";
import { sum } from "./format.js";

const kept = 60;
const samples = [];

const total = (counts) => sum(Object.values(counts));

// Counters start again at a restart or a takeover.
export function record(status) {
  const last = samples.at(-1)?.status;
  if (last && (status.uptime < last.uptime || status.serving !== last.serving)) samples.length = 0;
  samples.push({ status, seconds: performance.now() / 1000 });
  if (samples.length > kept + 1) samples.shift();
}

// For each interval, how fast `count` of a status grew.
export function ratesOf(count) {
  return samples.slice(1).map((sample, index) => {
    const before = samples[index];
    return Math.max(0, count(sample.status) - count(before.status)) /
      (sample.seconds - before.seconds);
  });
}

export const received = (status) => total(status.received);
export const sent = (status) => total(status.sent);
export const dropped = (status) => total(status.drops);

export function sparkline(rates) {
  const top = Math.max(1, ...rates);
  const points = rates.length === 1 ? [...rates, ...rates] : rates;
  const width = Math.max(1, points.length - 1);
  const line =
    points.map((each, index) => `${index},${(24 - (22 * each) / top).toFixed(1)}`).join(" ");
  return makeSvg(
    "svg",
    { viewBox: `0 0 ${width} 30`, preserveAspectRatio: "none", "aria-hidden": true },
    makeSvg("polygon", { points: `0,30 ${line} ${width},30` }),
    makeSvg("polyline", { points: line }),
  );
}
