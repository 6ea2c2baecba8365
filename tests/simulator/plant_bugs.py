"""Joins the given sources into one with bugs in it, of which $PLANTED_BUG switches one on."""

import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Bug:
    sound: str
    faulty: str  # ON stands for whether this bug is switched on


BUGS = {
    "ack-before-sync": Bug(
        "  if (!disk_full_) gather();\n",
        "  if (!disk_full_) gather();\n"
        "  if (ON) for (unsigned w = 0; w < crew_.size(); ++w)\n"
        "    crew_.channel(w).durable = gathered_[w];\n"),
    "no-sync": Bug(
        "O_RDWR | O_CREAT | O_DSYNC);",
        "O_RDWR | O_CREAT | (ON ? 0 : O_DSYNC));"),
    "checkpoint-without-sync": Bug(
        "return {path_, MDB_NOTLS, map_bytes};",
        "return {path_, MDB_NOTLS | (ON ? MDB_NOMETASYNC : 0U), map_bytes};"),
    "log-reused-before-checkpoint": Bug(
        "  uint64_t past_all = after_label;\n",
        "  if (ON) runs_.clear(), records_.clear(), taken_bytes_ = 0;\n"
        "  uint64_t past_all = after_label;\n"),
    "retransmission-overtakes-disk": Bug(
        "    if (!failed(drop)) drop = leasehold::serve({request, ledger_, allocator_}, answer);\n",
        "    const Ticket before = ledger_.outbox().ticket();\n"
        "    if (!failed(drop)) drop = leasehold::serve({request, ledger_, allocator_}, answer);\n"
        "    if (ON && ledger_.outbox().ticket() == before) answer.waits_for_disk = false;\n"),
    "draining-address-granted-again": Bug(
        "  if (!slot->is_lease()) return false;\n",
        "  if (!slot->is_lease()) return false;\n"
        "  if (ON && slot->use == Use::draining) return true;\n"),
    "new-store-does-not-probe": Bug(
        "  return !probe_stock_.take(grant.leased.address);\n",
        "  return !ON && !probe_stock_.take(grant.leased.address);\n"),
    "holder-not-heard": Bug(
        "return answer == silent ? Holder::gone",
        "return ON || answer == silent ? Holder::gone"),
    "holder-never-asked": Bug(
        "  if (kind == Kind::prefix) return best;",
        "  if (ON || kind == Kind::prefix) return best;"),
    "draining-tells-the-latest-end": Bug(
        "    if (ends != lease.ends || lease.has(",
        "    if (ON) return;\n"
        "    if (ends != lease.ends || lease.has("),
    "silent-expiry": Bug(
        "case Use::draining: end(slot, Event::expired); break;",
        "case Use::draining:\n"
        "  ON && slot.use == Use::draining ? set_free(slot) : end(slot, Event::expired); break;"),
}

PREAMBLE = """#include <cstdlib>
#include <string_view>
static const std::string_view planted = getenv("PLANTED_BUG") ? getenv("PLANTED_BUG") : "";
"""


def main(output, *sources):
    text = "".join(Path(source).read_text() for source in sources)
    for name, bug in BUGS.items():
        if text.count(bug.sound) != 1:
            sys.exit(f"{__file__}: the code that {name} replaces has changed; plant it anew")
        text = text.replace(bug.sound, bug.faulty.replace("ON", f'(planted == "{name}")', 1))
    Path(output).write_text(PREAMBLE + text)


if __name__ == "__main__":
    main(*sys.argv[1:])
