"""The simulator finds no breach in the server, and finds each bug that is planted in it."""

import os
import re
import subprocess

import pytest

from tools.lab.server import BUILD

PROGRAMS = BUILD / "tests/simulator"
# A build with sanitizers has no planted bugs, and is ten times as slow.
IS_PLAIN = (PROGRAMS / "simulator-with-bugs").exists()
EVENTS = ["granted", "renewed", "draining", "restored", "declined", "released", "expired",
          "revoked", "replaced", "applied"]
FAULTS = ["kills", "power cuts that lost writes", "commits on a full disk", "wall clock steps",
          "next boot stages", "checkpoints", "power cuts that tore the log", "new boards",
          "probes that cannot be sent"]


def simulate(*seeds, bug=None):
    program = PROGRAMS / ("simulator" if bug is None else "simulator-with-bugs")
    return subprocess.run([program, *map(str, seeds)], capture_output=True, text=True, timeout=600,
                          env={**os.environ, "PLANTED_BUG": bug or ""})


def test_promises_hold_through_every_kind_of_event_and_fault():
    done = simulate(1, 200 if IS_PLAIN else 16)

    assert done.returncode == 0, done.stdout + done.stderr
    assert set(re.findall(r"^ *\d+ (.*)$", done.stdout, re.M)) >= {*EVENTS, *FAULTS}


def test_seed_plays_the_same_steps_again():
    first, again, other = (simulate(seed).stdout for seed in (1, 1, 3))

    assert "event 100:" in first
    assert first == again != other


if IS_PLAIN:
    @pytest.mark.parametrize("bug, breach", [
        ("ack-before-sync", "promise 2"),
        ("no-sync", "promise 4: event .* is lost"),
        ("checkpoint-without-sync", "promise 3: the start is refused: .* its log"),
        ("log-reused-before-checkpoint", "promise 3: the start is refused: .* has lost commits"),
        ("retransmission-overtakes-disk", "promise 2"),
        ("draining-address-granted-again", "promise 3: .* is replaced early"),
        ("new-store-does-not-probe", "promise 1: .* answers probes"),
        ("holder-not-heard", "promise 3: .* early"),
        ("holder-never-asked", "promise 5: .* new board"),
        ("draining-tells-the-latest-end", "promise 3: .* is told more"),
        ("silent-expiry", "promise 4"),
    ])
    def test_planted_bug_is_caught_and_replays_from_its_seed(bug, breach):
        done = simulate(1, 30, bug=bug)

        failure = re.search(rf"^seed (\d+) failed at step \d+: {breach}.*", done.stdout, re.M)
        assert failure, done.stdout
        assert failure[0] in simulate(failure[1], bug=bug).stdout
        assert simulate(failure[1], bug="none").returncode == 0
