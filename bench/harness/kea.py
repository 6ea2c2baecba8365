"""Kea, tuned for speed: memfile without syncs or clean-up, and logs of errors only."""

import contextlib
import json
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bench.harness.fleet import Fleet, duid_of, mac_of
from bench.harness.rig import INTERFACE, LEASE_TIME_S, ON_SERVER_CORES, V4, Rig
from tools.lab.net import LabError, Process

START_TIMEOUT_S = 300
COLUMNS = {
    4: "address,hwaddr,client_id,valid_lifetime,expire,subnet_id,fqdn_fwd,fqdn_rev,hostname,state,"
       "user_context\n",
    6: "address,duid,valid_lifetime,expire,subnet_id,pref_lifetime,lease_type,iaid,prefix_len,"
       "fqdn_fwd,fqdn_rev,hostname,hwaddr,state,user_context,hwtype,hwaddr_source\n",
}

Json = dict[str, Any]


@dataclass(frozen=True)
class Kea:
    fleet: Fleet
    threads: int  # 0 turns multi-threading off.
    filled: bool = False  # Whether each machine has a lease at the start.

    @property
    def name(self) -> str:
        return f"Kea, {self.threads} threads" if self.threads else "Kea, single-threaded"

    @contextlib.contextmanager
    def running(self, rig: Rig) -> Iterator[Process]:
        version = rig.family.version
        config_file = rig.directory / "kea.json"
        config_file.write_text(json.dumps({f"Dhcp{version}": self._config(rig)}))
        with (rig.directory / "leases.csv").open("w") as file:
            file.write(COLUMNS[version])
            file.writelines(self._leases())
        kea = rig.server.spawn(
            *ON_SERVER_CORES, f"/usr/sbin/kea-dhcp{version}", "-c", config_file, name="kea",
            env={"KEA_PIDFILE_DIR": os.fspath(rig.run_directory), "KEA_LOCKFILE_DIR": "none"})
        kea.wait_for(f"DHCP{version}_STARTED", START_TIMEOUT_S)
        if "ERROR" in kea.output():
            raise LabError(f"Kea did not take its files:\n{kea.output()[:2000]}")
        yield kea
        if not kea.running():
            raise LabError(f"Kea ended during the run:\n{kea.output()}")

    def _leases(self) -> Iterator[str]:
        times = f"{LEASE_TIME_S},{int(time.time()) + LEASE_TIME_S}"
        version = self.fleet.family.version
        for machine, link, address in self.fleet.places(self.fleet.machines * self.filled):
            if version == 4:
                yield f"{address},{mac_of(machine)},,{times},{link + 1},0,0,,0,\n"
            else:
                yield (f"{address},{duid_of(machine)},{times},{link + 1},{LEASE_TIME_S},"
                       "0,1,128,0,0,,,0,,,\n")

    def _config(self, rig: Rig) -> Json:
        version = rig.family.version
        return {
            **family_settings(rig),
            **(profiles(version) if self.fleet.boots else {}),
            "lease-database": {"type": "memfile", "name": os.fspath(rig.directory / "leases.csv"),
                               "lfc-interval": 0},
            "multi-threading": {"enable-multi-threading": self.threads > 0,
                                "thread-pool-size": self.threads, "packet-queue-size": 1024},
            "reservations-in-subnet": self.fleet.hosts > 0,
            "reservations-out-of-pool": self.fleet.hosts > 0,
            "host-reservation-identifiers": ["hw-address" if version == 4 else "duid"],
            "valid-lifetime": LEASE_TIME_S,
            f"subnet{version}": self._subnets(),
            # The second logger tells of start and stop, and says nothing per packet.
            "loggers": [
                {"name": name, "severity": severity, "output_options": [{"output": "stdout"}]}
                for name, severity in [(f"kea-dhcp{version}", "ERROR"),
                                       (f"kea-dhcp{version}.dhcp{version}", "INFO")]],
        }

    def _subnets(self) -> list[Json]:
        fleet = self.fleet
        subnets: list[Json] = []
        for link in range(fleet.links):
            subnet = fleet.subnet(link)
            subnets.append({"id": link + 1, "subnet": subnet.cidr, "reservations": [],
                            "pools": [{"pool": f"{subnet.first}-{subnet.last}"}]})
            if fleet.boots and fleet.family == V4:
                subnets[-1]["option-data"] = [{"name": "routers", "data": fleet.relay(link)}]
        for machine, link, address in fleet.places(fleet.hosts):
            host: Json = {"hw-address": mac_of(machine), "ip-address": address}
            if fleet.family != V4:
                host = {"duid": duid_of(machine), "ip-addresses": [address]}
            subnets[link]["reservations"].append({**host, "hostname": f"node-{machine}"})
        return subnets


def family_settings(rig: Rig) -> Json:
    if rig.family == V4:
        return {"interfaces-config": {"interfaces": [INTERFACE], "dhcp-socket-type": "udp"},
                "match-client-id": False}
    return {"interfaces-config": {"interfaces": [f"{INTERFACE}/{rig.family.server}"]},
            "server-id": {"type": "LL", "persist": False}, "preferred-lifetime": LEASE_TIME_S}


def profiles(version: int) -> Json:
    """The fleet's options and boot files. The first class that matches decides."""
    user_class, architecture = (77, 93) if version == 4 else (15, 61)
    files = {"ipxe": (f"option[{user_class}].exists", "http://boot.example/boot.ipxe"),
             "http-x64": (f"option[{architecture}].hex == 0x0010", "http://boot.example/ipxe.efi"),
             "uefi-x64": (f"option[{architecture}].hex == 0x0007", "tftp://boot.example/ipxe.efi")}
    boot_file, name_servers = (
        ("boot-file-name", {"name": "domain-name-servers", "data": "10.0.0.2, 10.0.0.3"})
        if version == 4 else ("bootfile-url", {"name": "dns-servers", "data": "fd00::2"}))
    return {"option-data": [name_servers, {"name": "domain-search", "data": "lab.example"}],
            "client-classes": [
                {"name": name, "test": test, "option-data": [{"name": boot_file, "data": file}]}
                for name, (test, file) in files.items()]}
