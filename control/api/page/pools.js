// The pools and then the reservations as maps, a few at a time, and what is draining.

import { get } from "./api.js";
import { badge, byId, empty, keyed, make, quiet, searchHash, searchLink, table } from "./dom.js";
import { fill, refusalOf } from "./fill.js";
import { counted, end, number, rangeText, sum } from "./format.js";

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

// It is as pale as it is empty.
function cellOf(place, layer, share, contents) {
  const cell = make(share > 0 ? `a.cell.${layer}` : "a.cell");
  if (share > 0) cell.style.opacity = (0.4 + 0.6 * Math.min(1, share)).toFixed(1);
  return Object.assign(
    cell, { href: searchHash(place), title: [place, ...contents].join("\n"), tabIndex: -1 }
  );
}

function poolCell(pool, index) {
  const counts = layers.map((layer) => pool.map[layer][index]);
  const contents =
    layers.flatMap((layer, at) => (counts[at] > 0 ? `${number(counts[at])} ${layer}` : []));
  const commonest = layers[counts.indexOf(Math.max(...counts))];
  const room = pool.map["cell-size"] / (pool.share ? 2 : 1);
  return cellOf(placeOf(pool, index), commonest, sum(counts) / room, contents);
}

function reservationCell({ range, reserved, leased }) {
  const contents = [`${number(reserved)} reserved`, `${number(leased)} leased`];
  return leased > 0 ? cellOf(rangeText(range), "active", leased / reserved, contents)
                    : cellOf(rangeText(range), "reserved", 1, contents);
}

function mapOf(cells) {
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
  const free = ` · ${number(pool.free)} free of ${number(pool.size)}${pool.share ? ` ${pool.share}` : ""}`;
  return keyed(pool.range, make(
    pool.free === 0 ? "article.pool.full" : "article.pool",
    make("div.heading", searchLink(pool.range), useOf(pool)),
    make("p.quiet", pool.link && `${pool.link} · `, pool.subnet, delegates),
    mapOf(pool.map.active.map((_, index) => poolCell(pool, index))),
    make("p", `${number(pool.leased)} leased`, quiet(offered, free)),
  ));
}

// That all are leased is no cause for alarm here.
function reservationsOf({ subnet, link, reserved, leased, cells }) {
  const use = make("strong", `${Math.floor((100 * leased) / reserved)}%`);
  return keyed(`reserved in ${subnet}`, make(
    "article.pool.reservations",
    make("div.heading", searchLink(subnet), use),
    make("p.quiet", link && `${link} · `, "reservations"),
    mapOf(cells.map(reservationCell)),
    make("p", `${number(leased)} leased`, quiet(` of ${number(reserved)} reserved`)),
  ));
}

function showPools({ pools, reservations, matching, total, full, "reservation-subnets": subnets }) {
  const maps = [...pools.map(poolOf), ...reservations.map(reservationsOf)];
  const hasPages = matching + subnets > pageSize;
  fill(
    byId("pool-count"),
    matching < total && `${number(matching)} of `, counted(total, "pool"),
    full > 0 && [" · ", make("strong.bad", `${number(full)} full`)],
    subnets > 0 && ` · reservations in ${counted(subnets, "subnet")}`,
    hasPages && ` · ${number(skip + 1)}–${number(skip + maps.length)}, the fullest pools first`,
  );
  const controls = byId("pool-controls");
  controls.hidden = !hasPages && !byId("pool-filter").value && !controls.matches(":focus-within");
  // A button that is really disabled would lose the focus.
  byId("pools-back").ariaDisabled = skip === 0;
  byId("pools-next").ariaDisabled = skip + pageSize >= matching + subnets;
  fill(byId("pools"), maps.length > 0 ? maps : empty("No pool or reservation."));
}

function showDraining({ draining, "draining-ranges": ranges }) {
  const rows = draining.map((each) => {
    const where = each.subnet === null ? "in no subnet"
                                       : `in ${each.retired ? "the removed " : ""}${each.subnet}`;
    return [
      each.range, [searchLink(rangeText(each.range)), empty(where)], number(each.leases),
      end(each.until)
    ];
  });
  fill(
    byId("draining"),
    rows.length > 0 ? table(["Addresses", "#Leases", "Last one ends"], rows)
                    : empty("Every lease has its place."),
    ranges > rows.length && empty(`And ${counted(ranges - rows.length, "more range")}.`),
  );
}

export async function refreshPools() {
  const request = ++latestRequest;
  const filter = byId("pool-filter").value.trim();
  const answer = await get("pools/maps", { filter, skip, limit: pageSize }).catch(refusalOf);
  if (request !== latestRequest) return;
  if (answer instanceof Node) return fill(byId("pools"), answer);
  if (skip > 0 && answer.pools.length + answer.reservations.length === 0) return turnTo(0);
  showPools(answer);
  showDraining(answer);
}

function turnTo(first) {
  skip = Math.max(0, first);
  return refreshPools();
}

export function wirePoolControls(onFailure) {
  byId("pool-filter").addEventListener("input", () => turnTo(0).catch(onFailure));
  for (const [id, step] of [["pools-back", -pageSize], ["pools-next", pageSize]]) {
    byId(id).addEventListener("click", () => {
      if (byId(id).ariaDisabled !== "true") turnTo(skip + step).catch(onFailure);
    });
  }
}
