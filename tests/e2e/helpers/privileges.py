"""A server that runs without root."""

import shutil

from tools.lab.server import ROOT

AS_NOBODY = 'user = "nobody"\n'

DAC_OVERRIDE, IPC_LOCK, BPF = 1 << 1, 1 << 14, 1 << 39
NET_BIND_SERVICE_ADMIN_AND_RAW = 1 << 10 | 1 << 12 | 1 << 13


def start(network, config="", workers=1, server=None, prefix=()):
    """Starts a server that may become a user with no way into the source tree."""
    network.directory.chmod(0o755)
    leaks = shutil.copy(ROOT / "tests/known-leaks.txt", network.directory)
    server = server or network.server(config, workers)
    return server.start(prefix, {"LSAN_OPTIONS": f"suppressions='{leaks}':print_suppressions=0"})


def credentials(status):
    fields = dict(line.split(":", 1) for line in status.splitlines())
    return {**{name: set(map(int, fields[name].split())) for name in ("Uid", "Gid", "Groups")},
            **{name: int(fields[name], 16) for name in
               ("CapInh", "CapPrm", "CapEff", "CapBnd", "CapAmb", "NoNewPrivs")}}
