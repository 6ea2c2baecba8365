"""The threads of a running server."""

import contextlib
import ctypes
import os
from pathlib import Path

from tools.lab.net import wait_until

PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT, WAIT_FOR_THREADS = 17, 0x4206, 0x4207, 0x40000000


def thread_statuses(server):
    """By id and name. A thread that ends meanwhile is left out."""
    statuses = {}
    for thread in Path(f"/proc/{server.process.pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            status = (thread / "status").read_text()
            name = status.splitlines()[0].removeprefix("Name:\t")
            statuses[int(thread.name), name] = status
    return statuses


@contextlib.contextmanager
def frozen(server, name):
    """Holds one thread still, as a debugger does."""
    def namesakes():
        return [thread for thread, named in thread_statuses(server) if named == name]

    [thread] = wait_until(namesakes, f"the thread {name}")
    ptrace = ctypes.CDLL(None).ptrace
    assert ptrace(PTRACE_SEIZE, thread, None, None) == 0
    assert ptrace(PTRACE_INTERRUPT, thread, None, None) == 0
    os.waitpid(thread, WAIT_FOR_THREADS)
    try:
        yield
    finally:
        ptrace(PTRACE_DETACH, thread, None, None)
