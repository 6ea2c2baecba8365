"""Each scenario is a module with a one-line docstring and a `measure` function.

One that runs programs of bench/ lists them in `PROGRAMS`.
"""

from types import ModuleType

from bench.harness.scenarios import (acks, changes, cluster, cold_start, durable, failover, flood,
                                     hostfiles, idle, import_leases, latency, management, memif,
                                     modes, monitoring, others, overload, perfdhcp, queues, scaling,
                                     soak, startup, sustained, sweep, transfer, worker, workers)

# The scenarios of the speed table, in its order.
SPEED: dict[str, ModuleType] = {
    "worker": worker,
    "flood": flood,
    "sustained": sustained,
    "memif": memif,
    "durable": durable,
    "others": others,
    "latency": latency,
    "startup": startup,
    "scaling": scaling,
    "workers": workers,
    "management": management,
}

# Those of a bare `bench/run`.
USUAL: dict[str, ModuleType] = {
    **SPEED,
    "acks": acks,
    "perfdhcp": perfdhcp,
    "idle": idle,
    "modes": modes,
    "queues": queues,
    "transfer": transfer,
    "changes": changes,
    "hostfiles": hostfiles,
    "import": import_leases,
    "monitoring": monitoring,
    "sweep": sweep,
    "cold-start": cold_start,
    "overload": overload,
    "cluster": cluster,
    "failover": failover,
}

SCENARIOS: dict[str, ModuleType] = {**USUAL, "soak": soak}
