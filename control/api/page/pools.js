// The pools as maps, a few at a time and the fullest first, and what drains outside them.

import { get } from "./api.js";
import { badge, byId, empty, fill, make, quiet, searchHash, searchLink, table } from "./dom.js";
import { counted, end, number, sum } from "./format.js";

const pageSize = 12;
const nearlyFullPercent = 90;
// A cell of many addresses takes the colour of the commonest. The first wins a tie.
const layers = ["declined", "draining", "active", "observed", "reserved"];

let skip = 0;
let latestRequest = 0;

function bitsOf(address) {
  if (!address.includes(":"))
    return address.split(".").reduce((bits, part) => (bits << 8n) | BigInt(part), 0n);
  const [head, tail = []] = address.split("::").map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill("0"), ...tail];
  return groups.reduce((bits, group) => (bits << 16n) | BigInt(`0x${group}`), 0n);
}

function textOf(bits, isV6) {
  if (!isV6) return [24n, 16n, 8n, 0n].map((shift) => (bits >> shift) & 255n).join(".");
  const groups = bits.toString(16).padStart(32, "0").match(/..../g).join(":");
  return new URL(`http://[${groups}]`).hostname.slice(1, -1);  // which is the short form
}

// The address, or the range, of a cell.
function placeOf(pool, index) {
  const [first, last] = pool.range.split("-").map(bitsOf);
  const size = BigInt(pool.map["cell-size"]);
  const step = size << BigInt(128 - (pool["delegated-length"] ?? 128));
  const from = first + BigInt(index) * step;
  const to = from + step - 1n < last ? from + step - 1n : last;
  return (size === 1n ? [from] : [from, to])
    .map((bits) => textOf(bits, pool.range.includes(":")))
    .join("-");
}

function cellOf(pool, index) {
  const counts = layers.map((layer) => pool.map[layer][index]);
  const taken = sum(counts);
  const cell = make(taken > 0 ? `a.cell.${layers[counts.indexOf(Math.max(...counts))]}` : "a.cell");
  const place = placeOf(pool, index);
  const contents =
    layers.flatMap((layer, at) => (counts[at] > 0 ? `${number(counts[at])} ${layer}` : []));
  if (taken > 0)
    cell.style.opacity = (0.4 + 0.6 * Math.min(1, taken / pool.map["cell-size"])).toFixed(1);
  return Object.assign(
    cell, { href: searchHash(place), title: [place, ...contents].join("\n"), tabIndex: -1 }
  );
}

function mapOf(pool) {
  const cells = pool.map.active.map((_, index) => cellOf(pool, index));
  const map = make("div.map", cells);
  map.classList.toggle("coarse", cells.length <= 32);
  map.classList.toggle("fine", cells.length > 128);
  map.ariaHidden = true;
  return map;
}

function useOf({ size, free }) {
  if (free === 0) return badge("Full", "bad");
  const percent = Math.floor((100 * (size - free)) / size);
  return percent >= nearlyFullPercent ? badge(`${percent}%`, "warn")
                                      : make("strong", `${percent}%`);
}

function poolOf(pool) {
  const delegates = pool["delegated-length"] && ` · /${pool["delegated-length"]} prefixes`;
  const offered = pool.offered > 0 && ` · ${number(pool.offered)} offered`;
  const free = ` · ${number(pool.free)} free of ${number(pool.size)}`;
  return make(
    pool.free === 0 ? "article.pool.full" : "article.pool",
    make("div.heading", searchLink(pool.range), useOf(pool)),
    make("p.quiet", pool.link && `${pool.link} · `, pool.subnet, delegates),
    mapOf(pool),
    make("p", `${number(pool.leased)} leased`, quiet(offered, free)),
  );
}

function showPools({ pools, matching, total, full }) {
  const part = matching > pageSize &&
    ` · ${number(skip + 1)}–${number(skip + pools.length)}, the fullest first`;
  fill(
    byId("pool-count"),
    make(
      "span", matching < total && `${number(matching)} of `, counted(total, "pool"),
      full > 0 && [" · ", make("strong.bad", `${number(full)} full`)], part
    )
  );
  byId("pool-controls").hidden = total <= pageSize && !byId("pool-filter").value;
  byId("pools-back").disabled = skip === 0;
  byId("pools-next").disabled = skip + pageSize >= matching;
  fill(byId("pools"), pools.length > 0 ? pools.map(poolOf) : empty("No pool."));
}

function showDraining({ draining, "draining-subnets": subnets }) {
  const rows = draining.map((each) => {
    const [first, last] = each.range.split("-");
    const where = each.subnet === null ? "in no subnet"
                                       : `in ${each.retired ? "the removed " : ""}${each.subnet}`;
    return [
      [searchLink(first === last ? first : each.range), empty(where)], number(each.leases),
      end(each.until)
    ];
  });
  fill(
    byId("draining"),
    rows.length > 0 ? table(["Addresses", "#Leases", "Last one ends"], rows)
                    : empty("Every lease has its place."),
    subnets > rows.length && empty(`And in ${counted(subnets - rows.length, "more subnet")}.`),
  );
}

export async function refreshPools() {
  const request = ++latestRequest;
  const answer =
    await get("pools/maps", { filter: byId("pool-filter").value.trim(), skip, limit: pageSize });
  if (request !== latestRequest) return;
  if (skip > 0 && answer.pools.length === 0) return turnTo(0);
  showPools(answer);
  showDraining(answer);
}

function turnTo(first) {
  skip = Math.max(0, first);
  return refreshPools();
}

export function wirePoolControls(onFailure) {
  byId("pool-filter").addEventListener("input", () => turnTo(0).catch(onFailure));
  byId("pools-back").addEventListener("click", () => turnTo(skip - pageSize).catch(onFailure));
  byId("pools-next").addEventListener("click", () => turnTo(skip + pageSize).catch(onFailure));
}
