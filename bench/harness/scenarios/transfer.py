"""A download on the served NIC, through a storm, a SIGSTOP, a restart and a crash."""

import contextlib
import signal
import time
from collections.abc import Callable

from bench.harness.download import Download, Progress
from bench.harness.rig import INTERFACE, ON_SERVER_CORES, V4, Nic, Rig, fresh_rig
from bench.harness.scenario import Result, Settings, Target
from bench.harness.servers import Leasehold
from tools.lab import nic
from tools.lab.server import Server

PROGRAMS = [nic.PROGRAM]
# The replies to this storm alone would take 140 Mbit/s of the slow link.
STORM_RATE = 50_000
LINKS = {"as fast as it goes": "", "100 Mbit/s": "100mbit"}
# TCP waits at least this long after a loss that nothing follows.
LONGEST_STALL_S = 0.2
NO_SERVER = "storm, no server"


def measure(settings: Settings) -> Result:
    seconds = 1 if settings.quick else 4
    result = Result(
        "One TCP connection downloads from the host through a TAP device of 64 queues, which "
        f"driver auto serves. A storm of {STORM_RATE:,} DISCOVERs a second comes on the download's "
        f"own queue. Each phase lasts {seconds} s, beside the time that a start or a stop takes.")
    for link, shaping in LINKS.items():
        with fresh_rig(settings.data_directory, V4, nic=Nic(64, 1)) as rig:
            if shaping:
                rig.server.run("tc", "qdisc", "add", "dev", INTERFACE, "root", "tbf", "rate",
                               shaping, "burst", "32kb", "limit", "1500kb")
            phases, storm = go_through_phases(rig, seconds)
        result.runs.append(storm)
        baseline = phases[NO_SERVER].megabits_per_s
        result.rows += [{"link": link, "phase": name, "Mbit/s": round(each.megabits_per_s),
                         "of that with no server": each.megabits_per_s / baseline,
                         "longest stall, ms": round(1000 * each.longest_stall_s)}
                        for name, each in phases.items()]
        result.targets += [
            Target(f"{link}: the download never stalls for {LONGEST_STALL_S} s",
                   met=all(each.longest_stall_s < LONGEST_STALL_S for each in phases.values())),
            Target(f"{link}: the server answers the storm", met=storm["offers"] > STORM_RATE / 10)]
    return result


def go_through_phases(rig: Rig, seconds: float) -> tuple[dict[str, Progress], dict[str, int]]:
    phases = {}
    with contextlib.ExitStack() as stack:
        download = stack.enter_context(contextlib.closing(Download(rig)))
        storm = stack.enter_context(rig.storming(
            *V4.storm_options(), "--mode", "discover", "--clients", 200_000, "--rate", STORM_RATE,
            "--duration", 600, "--timeout", "0.25"))
        download.during(seconds / 2)
        phases[NO_SERVER] = download.during(seconds)
        with download.watched() as phases["start, and storm"]:
            server = stack.enter_context(Leasehold("auto").running(rig))
            time.sleep(seconds)
        for name, event in events(server).items():
            with download.watched() as phases[name]:
                event()
                time.sleep(seconds)
    return phases, storm


def events(server: Server) -> dict[str, Callable[[], None]]:
    def restart_after(end: Callable[[], None]) -> None:
        end()
        server.start(prefix=ON_SERVER_CORES)

    return {"SIGSTOP": lambda: server.process.send_signal(signal.SIGSTOP),
            "SIGCONT": lambda: server.process.send_signal(signal.SIGCONT),
            "restart": lambda: restart_after(server.stop),
            "kill -9, and start": lambda: restart_after(server.kill)}
