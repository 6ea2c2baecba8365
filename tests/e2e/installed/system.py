"""A Debian system to install on, with a real systemd. Nothing that it writes outlasts it."""

import shutil
from pathlib import Path

from tools.lab.net import wait_until
from tools.lab.server import ROOT

CONFIG = "/etc/leasehold/leasehold.toml"


def own_cgroup():
    mounts = (line.split() for line in Path("/proc/self/mounts").read_text().splitlines())
    root = next(place for _, place, kind, *_ in mounts if kind == "cgroup2")
    return Path(root + Path("/proc/self/cgroup").read_text().partition("0::")[2].strip())


class System:
    def __init__(self, network):
        self._host = network.host
        self._cgroup = own_cgroup() / network.directory.name
        self._cgroup.mkdir()
        network.lab.callback(self._remove_cgroup)
        self._boot(network.directory / "system")
        network.lab.callback(self._process.kill)
        self.path("/srv/clone/build").mkdir(parents=True)
        [package] = ROOT.glob("build/leasehold_*.deb")
        shutil.copy(package, self.path("/srv/clone/build"))
        wait_until(self.path("/run/systemd/journal/stdout").exists, "systemd to start")
        network.host.spawn(*self._command("journalctl --follow --lines=all"), name="journal")

    def path(self, inside):
        return Path(f"/proc/{self._init}/root{inside}")

    def run(self, script, check=False):
        return self._host.run(*self._command(script), check=check)

    def sh(self, script):
        return self.run(script, check=True).stdout.strip()

    def configure(self, text):
        self.path(CONFIG).write_text(text)

    def edit_unit(self, settings):
        directory = self.path("/etc/systemd/system/leasehold.service.d")
        directory.mkdir()
        (directory / "override.conf").write_text(f"[Service]\n{settings}\n")
        self.sh("systemctl daemon-reload")

    def unit(self, name):
        """A property of the service."""
        return self.sh(f"systemctl show --value --property={name} leasehold")

    def _command(self, script):
        return ["nsenter", "--target", self._init, "--mount", "--pid", "--uts", "--ipc",
                "env", "-i", "-C", "/srv/clone", "LANG=C.UTF-8",
                "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "bash", "-ec", script]

    def _boot(self, directory):
        directory.mkdir()
        self._process = self._host.spawn(
            "sh", "-ec", 'echo $$ > "$0"; exec "$@"', self._cgroup / "cgroup.procs",
            "unshare", "--cgroup", "--mount", "--pid", "--uts", "--ipc", "--kill-child",
            Path(__file__).with_name("boot"), directory, ROOT, name="systemd")

        def systemd():
            assert self._process.running(), self._process.output()
            child = self._host.run("pgrep", "-P", self._process.pid, "-x", "systemd", check=False)
            return child.stdout.strip()
        self._init = wait_until(systemd, "the system to boot")

    def _remove_cgroup(self):
        events = self._cgroup / "cgroup.events"
        wait_until(lambda: "populated 0" in events.read_text(), "the system's processes to end")
        for directory in sorted(self._cgroup.glob("**"), reverse=True):
            directory.rmdir()
