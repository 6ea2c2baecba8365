import { badge, make } from "./dom.js";

export const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

export function number(value) {
  return value < 1e12 ? value.toLocaleString("en") : `2^${Math.round(Math.log2(value))}`;
}

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const rate = (value) =>
  (value > 0 && value < 10 ? value.toFixed(1) : number(Math.round(value)));

export function duration(seconds) {
  if (seconds < 100) return `${Math.round(seconds)} s`;
  if (seconds < 100 * 60) return `${Math.round(seconds / 60)} min`;
  return seconds < 2 * 86400 ? `${Math.round(seconds / 3600)} h`
                             : `${Math.round(seconds / 86400)} days`;
}

// In the reader's time zone, with the date unless that is today's.
export function time(rfc3339) {
  const date = new Date(rfc3339);
  const isToday = date.toDateString() === new Date().toDateString();
  const text = isToday ? date.toLocaleTimeString("sv") : date.toLocaleString("sv");
  return Object.assign(make("time", text), { dateTime: rfc3339, title: rfc3339 });
}

export function end(rfc3339) {
  if (rfc3339 === null) return "never";
  const left = (new Date(rfc3339) - Date.now()) / 1000;
  return [
    time(rfc3339),
    make("span.quiet", left > 0 ? ` in ${duration(left)}` : ` ${duration(-left)} ago`)
  ];
}

export function addressOf(lease) {
  return lease["prefix-length"] ? `${lease.address}/${lease["prefix-length"]}` : lease.address;
}

// The API writes a client's text with \xNN. This is what it spells, if that is printable UTF-8.
export function clientText(escaped) {
  if (!escaped) return null;
  try {
    const text = decodeURIComponent(encodeURIComponent(escaped).replaceAll("%5Cx", "%"));
    return /[\p{C}\p{Zl}\p{Zp}]/u.test(text) ? escaped : text;
  } catch {
    return escaped;
  }
}

// The server's sentences put names between backticks.
export function withCode(text) {
  return text.split("`").map((part, index) => (index % 2 === 1 ? make("code", part) : part));
}

// A range of one address is written as that address.
export const rangeText = (range) => [...new Set(range.split("-"))].join("-");

export const stageNames = {
  pxe: "PXE",
  http: "HTTP boot",
  ipxe: "iPXE",
  system: "OS"
};

const tones = {
  good: ["active", "granted", "restored"],
  info: ["renewed", "applied", "changed"],
  warn: ["draining"],
  bad: ["declined", "revoked"],
  odd: ["observed"],
};

// For a lease's state or an event's type.
export function wordBadge(word) {
  return badge(word, Object.keys(tones).find((tone) => tones[tone].includes(word)));
}
