// All about one address, MAC or host.

import { get } from "./api.js";
import { badge, card, empty, facts, fill, make, quiet, searchLink } from "./dom.js";
import { addressOf, end, number, time, wordBadge } from "./format.js";
import { withCode } from "./state.js";
import { bootCard, historyCard } from "./timeline.js";

// Enough to reach back over a day of renewals to the boot.
const eventsAsked = 1000;

function standingOf(standing) {
  const { lease, observation } = standing;
  const held = lease?.state !== "ended" ? lease : null;
  return make(
    "article.standing",
    make("div.heading", make("h3.mono", addressOf(standing)), wordBadge(standing.state)),
    facts([
      ["State", standing.why],
      ["Place", standing.where],
      ["Ends", held && end(held.ends)],
      ["MAC", searchLink(standing.mac)],
      ["Host", searchLink(held?.host, "a")],
      ["Calls itself", held?.hostname],
      ["Last seen", observation && time(observation["last-seen"])],
    ]),
  );
}

function standingsCard({ addresses, omitted }) {
  return card(
    addresses.length === 1 ? "Address" : "Addresses",
    addresses.length > 0 ? make("div.standings", addresses.map(standingOf))
                         : empty("It holds none."),
    omitted > 0 && empty(`And ${number(omitted)} more.`),
  );
}

function stepOf({ topic, text, key, file, line }) {
  const source = [key && make("code", key), key && file && " · ", file, line > 0 && `:${line}`];
  return [topic, [withCode(text), (key || file) && make("p.quiet", source)]];
}

const askers = {
  "Operating system": {},
  "BIOS": { arch: "bios" },
  "UEFI x64": { arch: "uefi-x64" },
  "UEFI ARM64": { arch: "uefi-arm64" },
  "HTTP boot x64": { arch: "http-x64" },
  "iPXE": { ipxe: true },
};

function explainCard(mac) {
  const answer = make("div", empty("What would this machine get if it asked now, and why?"));
  const asker = make("select", Object.keys(askers).map((name) => make("option", name)));
  asker.ariaLabel = "What asks";
  const button = make("button", "Explain");
  button.addEventListener("click", async () => {
    try {
      const { outcome, reason, steps } = await get("explain", { mac, ...askers[asker.value] });
      fill(
        answer, make("p.outcome", reason && [badge(reason, "bad"), " "], withCode(outcome)),
        facts(steps.map(stepOf))
      );
    } catch (error) {
      fill(answer, make("p.bad", withCode(error.message)));
    }
  });
  return make(
    "section.card.explain", make("div.heading", make("h2", "Decision"), asker, button), answer
  );
}

// `subject` is the parameter of /v1/show.
export async function subjectCards(subject) {
  const shown = await get("show", {...subject, events: eventsAsked });
  const [[kind, name]] = Object.entries(subject);
  const mac = subject.mac ?? shown.addresses.find((each) => each.mac)?.mac;
  const host = kind !== "host" && shown.host;
  return [
    make(
      "h1", quiet({ address: "Address ", mac: "Machine ", host: "Host " }[kind]),
      make("span.mono", name), host && [quiet(" of host "), searchLink(host, "a")]
    ),
    bootCard(shown.history, kind === "address"),
    make(
      "div.columns", make("div.stack", standingsCard(shown), historyCard(shown, kind === "mac")),
      mac && explainCard(mac)
    ),
  ];
}
