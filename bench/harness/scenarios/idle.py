"""The share of a core that a server with no traffic uses."""

import time

from bench.harness.machine import processor_time_ns
from bench.harness.rig import V4, fresh_rig
from bench.harness.scenario import Result, Settings, Target
from bench.harness.servers import Leasehold

TARGET_PERCENT = 5
SETTLING_S = 2


def measure(settings: Settings) -> Result:
    duration_s = 2 if settings.quick else 10
    result = Result(f"Processor time of all threads over {duration_s} s without a request.")
    for contender in (Leasehold("af-xdp"), Leasehold("af-packet")):
        with fresh_rig(settings.data_directory, V4) as rig, contender.running(rig) as server:
            time.sleep(SETTLING_S)
            before_ns = processor_time_ns(server.process.pid)
            time.sleep(duration_s)
            percent = (processor_time_ns(server.process.pid) - before_ns) / duration_s / 1e7
        result.rows.append({"server": contender.name, "% of a core": percent})
        result.targets.append(Target(f"{contender.name} idles under {TARGET_PERCENT}% of a core",
                                     met=percent < TARGET_PERCENT))
    return result
