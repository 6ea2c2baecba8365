"""The time to an ACK at half of the peak rate, with no generator on the server's cores."""

from bench.harness import in_process
from bench.harness.fleet import cases
from bench.harness.scenario import Figure, Result, Settings, median
from bench.harness.scenarios.latency import MOST_MEDIAN, MOST_TAIL, sync_ms

ACK_LATENCY = "bench/fleet/ack_latency"
PROGRAMS = [ACK_LATENCY]


def measure(settings: Settings) -> Result:
    result = Result(
        "A pinned worker's own thread replays the fleet's renewals onto a ring port at half of the "
        "peak rate, while the other core commits and compacts. An echo that holds each frame for a "
        "sync of one page then gets the same frames at the same rate. A latency counts from the "
        "moment at which its request was due, and each figure is the median of five runs.")
    for fleet in cases(settings):
        run = in_process.run(ACK_LATENCY, settings.data_directory, fleet)
        sync = sync_ms(settings.data_directory, run["batch"])
        p50, p99, echo_p50, echo_p99 = (median(run[side], share) for side in ("leasehold", "echo")
                                        for share in ("p50", "p99"))
        result.runs.append(run)
        result.rows.append({
            "workload": fleet.name, "offered/s": run["offered"], "batch": run["batch"],
            "sync ms": sync, "ACK p50 ms": p50, "ACK p99 ms": p99, "echo p50 ms": echo_p50,
            "echo p99 ms": echo_p99})
        result.figures += [
            Figure("ACK on a ring port, median", p50, "ms", "the disk's sync", sync,
                   at_most=MOST_MEDIAN, case=fleet.case),
            Figure("ACK on a ring port, 99th percentile", p99, "ms", "an echo that syncs", echo_p99,
                   at_most=MOST_TAIL, case=fleet.case)]
    return result
