"""What each way to share an interface gives the server, and takes from the host."""

import contextlib
import json
import signal
import statistics

from bench.harness.rates import rate
from bench.harness.rig import INTERFACE, V4, Rig, fresh_rig
from bench.harness.scenario import Result, Settings
from bench.harness.servers import Leasehold
from bench.harness.turns import SetUp, take_turns

AUTO, NO_SERVER = "af-packet", "no server"


def move_filter_to_generic_mode(rig: Rig) -> None:
    """Leasehold has no such mode, so its own filter is attached again from outside."""
    [link] = json.loads(rig.server.ip(f"-json link show {INTERFACE}"))
    rig.server.ip(f"link set {INTERFACE} xdp off")
    rig.server.run("/usr/sbin/bpftool", "net", "attach", "xdpgeneric", "id",
                   link["xdp"]["prog"]["id"], "dev", INTERFACE)


MODES = {AUTO: SetUp("auto"), "generic XDP": SetUp("af-xdp", prepare=move_filter_to_generic_mode),
         "native XDP": SetUp("af-xdp")}


def measure(settings: Settings) -> Result:
    result = Result(
        "Over a veth: new DHCPv4 leases a second, and the rate of one TCP stream to the host while "
        f"no request comes. The modes take turns, and a figure is the median of {settings.runs}.")
    runs = take_turns(settings, MODES)
    streams = measure_streams(settings)
    result.runs += runs.values()
    result.rows += [{"mode": name, "exchanges a second": round(rate(run)),
                     f"of {AUTO}'s": rate(run) / rate(runs[AUTO]),
                     "TCP, Mbit/s": round(streams[name]),
                     f"of that with {NO_SERVER}": streams[name] / streams[NO_SERVER]}
                    for name, run in runs.items()]
    return result


def measure_streams(settings: Settings) -> dict[str, float]:
    with contextlib.ExitStack() as stack:
        rigs = {name: stack.enter_context(fresh_rig(settings.data_directory, V4))
                for name in (NO_SERVER, *MODES)}
        for name, set_up in MODES.items():
            server = stack.enter_context(Leasehold(set_up.driver).running(rigs[name]))
            stack.callback(server.kill)
            server.process.send_signal(signal.SIGSTOP)
            if set_up.prepare:
                set_up.prepare(rigs[name])
        for rig in rigs.values():
            rig.generator.add_address(INTERFACE, V4.on_wire(V4.generator))
            rig.server.spawn("iperf3", "--server", "--forceflush").wait_for("listening")
        rounds = [{name: stream_megabits_per_s(rig) for name, rig in rigs.items()}
                  for _ in range(settings.runs)]
    return {name: statistics.median(each[name] for each in rounds) for name in rigs}


def stream_megabits_per_s(rig: Rig) -> float:
    report = rig.generator.run("iperf3", "--client", V4.server, "--time", 1, "--json").stdout
    return float(json.loads(report)["end"]["sum_received"]["bits_per_second"]) / 1e6
