"""A guest that runs one command after another, and a server in it."""

import json
import shlex
import socket

import pytest

from tools.lab.guest import BOOT_TIMEOUT_S, Guest
from tools.lab.net import wait_until
from tools.lab.server import (BUILD, SANITIZER_OPTIONS, SANITIZER_REPORT,
                              has_address_sanitizer, program)

VIRTIO = "virtio-net-pci,disable-legacy=on,iommu_platform=on"
SERVER_TABLE = '[server]\ndata-dir = "/run/server"\nsocket = "/run/server/api.sock"\n'
WITH_RESETS = f"LD_PRELOAD={BUILD}/tests/e2e/reset_device.so"

SCRIPT = """
cd {directory}
until [ -e done ]; do
  if [ -e question ]; then
    sh -e question >answer 2>&1 && echo 0 >status || echo 1 >status
    rm question
  fi
  sleep 0.1
done
"""


def iommu():
    """ASan's shadow fills the addresses that the usual 39 bits can reach."""
    return f"intel-iommu,intremap=on,aw-bits={48 if has_address_sanitizer() else 39}"


class ServerGuest(Guest):
    def __init__(self, namespace, directory, modules, qemu, kernel_arguments=""):
        self.directory = directory
        self._starts = 0
        super().__init__(namespace, directory, SCRIPT.format(directory=directory), modules,
                         ["-monitor", f"unix:{directory}/monitor,server=on,wait=off", *qemu],
                         kernel_arguments)

    def run(self, commands, succeeds=True):
        """What shell commands print, in the shared directory. $server is the server's process."""
        draft, question = self.directory / "draft", self.directory / "question"
        draft.write_text(f"server=$(cat /run/pid 2>/dev/null || true)\n{commands}")
        draft.rename(question)
        wait_until(lambda: not (question.exists() and self.console.running()),
                   f"the guest to run {commands}", BOOT_TIMEOUT_S)
        answer = (self.directory / "answer").read_text()
        assert (self.directory / "status").read_text() == ("0\n" if succeeds else "1\n"), answer
        return answer

    def leasehold(self, config, arguments="", succeeds=True, prefix=""):
        """Runs to its end."""
        return self.run(f"{prefix} {self._command(config)} {arguments}", succeeds)

    def start(self, config, prefix=""):
        self._starts += 1
        options = shlex.join(map("=".join, SANITIZER_OPTIONS.items()))
        server = f"echo $$ >/run/pid; exec env {options} {prefix} {self._command(config)}"
        self.run(f"(sh -c {shlex.quote(server)} && echo server stopped || echo server failed) "
                 ">/dev/console 2>&1 &")
        self._await_count("serving version")

    def stop(self):
        self.run("kill $server")
        self._await_count("server stopped")

    def finish(self):
        self.stop()
        (self.directory / "done").touch()
        assert self.wait()
        assert not SANITIZER_REPORT.search(self.console.output())

    def get(self, target):
        return json.loads(self.run(f"curl -s --unix-socket /run/server/api.sock http://x{target}"))

    def status(self):
        return self.get("/v1/status")

    def await_warnings(self, *words):
        """Waits until one warning has all the words; without any, until there is none."""
        def holds():
            warnings = self.status()["warnings"]
            return any(all(word in each for word in words) for each in warnings) if words \
                else not warnings

        wait_until(holds, f"the warnings to be {words}", BOOT_TIMEOUT_S / 5)

    def monitor(self, command):
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.connect(str(self.directory / "monitor"))
            monitor.sendall(f"{command}\n".encode())
            heard = b""
            while heard.count(b"(qemu)") < 2:
                heard += monitor.recv(4096) or pytest.fail("QEMU has gone")

    def _command(self, config):
        (self.directory / "leasehold.toml").write_text(SERVER_TABLE + config)
        return f"{program('leasehold')} --config leasehold.toml"

    def _await_count(self, text):
        def output():
            assert "server failed" not in self.console.output()
            return self.console.output()

        wait_until(lambda: output().count(text) == self._starts, text, BOOT_TIMEOUT_S)


def run_printed_commands(guest, report):
    guest.run("\n".join(line for line in report.splitlines() if line.startswith(" ")))
