"""A real etcd, whose members are in namespaces.

It is the one on the PATH, or the program that LEASEHOLD_ETCD names.
"""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tools.lab.net import Namespace, Process, Word, wait_until
from tools.lab.server import ROOT

# tools/install puts it there, if it finds micromamba.
CONDA_FORGE_ETCD = ROOT / "build-etcd/bin/etcd"


class Member:
    def __init__(self, namespace: Namespace, address: str, directory: Path) -> None:
        self.namespace = namespace
        self.name = f"etcd-{address}"
        self.address = address
        self.data_dir = directory / self.name
        self.peer_url = f"http://{address}:2380"
        self.runs: list[Process] = []

    @property
    def process(self) -> Process:
        return self.runs[-1]


class Etcd:
    """`flags` go to each `program`, and `client_flags` to etcdctl. All may change at a start."""

    def __init__(self, places: Mapping[str, Namespace], directory: Path) -> None:
        self.members = [Member(namespace, address, directory)
                        for address, namespace in places.items()]
        self.program: Word = os.environ.get("LEASEHOLD_ETCD") or "etcd"
        self.scheme = "http"
        self.flags: Sequence[Word] = ()
        self.client_flags: Sequence[Word] = ()

    def url(self, member: Member) -> str:
        return f"{self.scheme}://{member.address}:2379"

    def urls(self) -> list[str]:
        return [self.url(member) for member in self.members]

    def launch(self, member: Member) -> None:
        """Returns at once."""
        peers = ",".join(f"{each.name}={each.peer_url}" for each in self.members)
        member.runs.append(member.namespace.spawn(
            self.program, "--name", member.name, "--data-dir", member.data_dir, "--logger", "zap",
            "--listen-client-urls", self.url(member), "--advertise-client-urls", self.url(member),
            "--listen-peer-urls", member.peer_url, "--initial-advertise-peer-urls", member.peer_url,
            "--initial-cluster", peers, *self.flags))

    def start(self) -> "Etcd":
        """Launches the members that do not run, and returns once there is a quorum."""
        for member in self.members:
            if not member.runs or not member.process.running():
                self.launch(member)
        wait_until(lambda: self.etcdctl("endpoint", "health", check=False).returncode == 0,
                   "etcd to have a quorum")
        return self

    def kill(self) -> None:
        for member in self.members:
            member.process.kill()

    def etcdctl(self, *words: Word, check: bool = True,
                at: Member | None = None) -> subprocess.CompletedProcess[str]:
        member = at or next(each for each in self.members if each.process.running())
        return member.namespace.run("etcdctl", "--endpoints", self.url(member), *self.client_flags,
                                    *words, check=check, env={"ETCDCTL_API": "3"})

    def status(self, member: Member) -> dict[str, Any]:
        """Such as `dbSize` and `leader`. Empty if the member does not answer."""
        done = self.etcdctl("--command-timeout=1s", "--dial-timeout=1s", "--write-out=json",
                            "endpoint", "status", check=False, at=member)
        return dict(json.loads(done.stdout)[0]["Status"]) if done.returncode == 0 else {}

    def keys(self, prefix: str) -> list[str]:
        return self.etcdctl("get", "--prefix", "--keys-only", prefix).stdout.split()

    def revision(self) -> int:
        return int(self.status(self.members[0])["header"]["revision"])

    def leader(self) -> Member | None:
        for member in self.members:
            status = self.status(member)
            if status and status.get("leader") == status["header"]["member_id"]:
                return member
        return None
