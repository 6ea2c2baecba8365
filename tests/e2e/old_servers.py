"""ISC dhcpd, dnsmasq and Kea, serving both families on eth0 from files under their usual names."""

import json

from tools.lab.net import with_private

LEASE_TIME_S = {4: 600, 6: 40}  # dhclient renews an IPv6 lease only when half of it is over.


class OldServer:
    name: str
    configs: dict[str, str]  # By path.
    lease_files: dict[str, list[str]]  # By path, with the options of export-leases.
    complaints: tuple[str, ...]  # In its log, about a lease that it does not take.

    def __init__(self, host, directory):
        self._host = host
        self._root = directory / self.name
        self._processes = []
        for folder in ("run/kea", "run/lock/kea", "var/lib/kea", "etc/dhcp", "etc/kea"):
            self.path(folder).mkdir(parents=True)
        for path, text in (self.configs | dict.fromkeys(self.lease_files, "")).items():
            self.path(path).parent.mkdir(parents=True, exist_ok=True)
            self.path(path).write_text(text)

    def path(self, usual):
        return self._root / usual.lstrip("/")

    def stop(self):
        while self._processes:
            self._processes.pop().stop()

    def complaints_made(self):
        lines = (line for process in self._processes for line in process.output().splitlines())
        return [line for line in lines if any(word in line for word in self.complaints)]

    def _spawn(self, *words, ready):
        mounts = {path: self.path(path) for path in ("/run", "/var/lib", "/etc/dhcp", "/etc/kea")}
        self._processes.append(self._host.spawn(*with_private(mounts), *words, name=self.name))
        self._processes[-1].wait_for(ready)


class Dhcpd(OldServer):
    name = "dhcpd"
    configs = {
        "/etc/dhcp/dhcpd.conf": f"""
            authoritative;
            ping-check false;
            dhcp-cache-threshold 0;
            default-lease-time {LEASE_TIME_S[4]};
            option domain-name "lab.example";
            subnet 10.0.0.0 netmask 255.255.255.0 {{
              range 10.0.0.100 10.0.0.199;
              option routers 10.0.0.1;
              option domain-name-servers 10.0.0.53, 10.0.0.54;
            }}
        """,
        "/etc/dhcp/dhcpd6.conf": f"""
            default-lease-time {LEASE_TIME_S[6]};
            subnet6 fd00::/64 {{
              range6 fd00::100 fd00::1ff;
              prefix6 fd00:1:: fd00:1:0:ff00:: /56;
              option dhcp6.name-servers fd00::53;
            }}
        """}
    lease_files = {"/var/lib/dhcp/dhcpd.leases": ["--family", "4"],
                   "/var/lib/dhcp/dhcpd6.leases": ["--family", "6"]}
    complaints = (".leases line", "orrupt", "No pool found")

    def start(self):
        for family, config, leases in zip((4, 6), self.configs, self.lease_files):
            self._spawn("/usr/sbin/dhcpd", f"-{family}", "-d", "--no-pid", "-cf", config,
                        "-lf", leases, "eth0", ready="Server starting service")


class Dnsmasq(OldServer):
    name = "dnsmasq"
    configs = {"/etc/dnsmasq.conf": """
port=0
interface=eth0
no-ping
dhcp-leasefile=/var/lib/misc/dnsmasq.leases
dhcp-range=10.0.0.100,10.0.0.199,255.255.255.0,10m
dhcp-range=fd00::100,fd00::1ff,64,10m
dhcp-option=option:router,10.0.0.1
dhcp-option=option:domain-name,lab.example
dhcp-option=option:dns-server,10.0.0.53,10.0.0.54
dhcp-option=option6:dns-server,[fd00::53]
"""}
    lease_files = {"/var/lib/misc/dnsmasq.leases": []}
    complaints = ("lease database",)

    def start(self):
        self._spawn("/usr/sbin/dnsmasq", "--no-daemon", "--log-facility=-",
                    f"--conf-file={self.path('/etc/dnsmasq.conf')}", ready="DHCPv6, IP range")


def kea_config(family, subnet, options):
    return json.dumps({f"Dhcp{family}": {
        "interfaces-config": {"interfaces": ["eth0"]},
        "lease-database": {"type": "memfile", "name": f"/var/lib/kea/kea-leases{family}.csv"},
        "valid-lifetime": LEASE_TIME_S[family],
        **({"preferred-lifetime": LEASE_TIME_S[6]} if family == 6 else {}),
        "option-data": [{"name": name, "data": data} for name, data in options.items()],
        f"subnet{family}": [subnet],
    }}, indent=2)


class Kea(OldServer):
    name = "kea"
    configs = {
        "/etc/kea/kea-dhcp4.conf": kea_config(
            4, {"id": 7, "subnet": "10.0.0.0/24", "pools": [{"pool": "10.0.0.100 - 10.0.0.199"}]},
            {"routers": "10.0.0.1", "domain-name": "lab.example",
             "domain-name-servers": "10.0.0.53, 10.0.0.54"}),
        "/etc/kea/kea-dhcp6.conf": kea_config(
            6, {"id": 1, "subnet": "fd00::/64", "interface": "eth0",
                "pools": [{"pool": "fd00::100 - fd00::1ff"}],
                "pd-pools": [{"prefix": "fd00:1::", "prefix-len": 48, "delegated-len": 56}]},
            {"dns-servers": "fd00::53"})}
    lease_files = {
        "/var/lib/kea/kea-leases4.csv": ["--family", "4", "--subnet-id", "10.0.0.0/24=7"],
        "/var/lib/kea/kea-leases6.csv": ["--family", "6"]}
    complaints = ("ERROR", "SANITY_FAIL")

    def __init__(self, host, directory):
        super().__init__(host, directory)
        for path in self.lease_files:
            self.path(path).unlink()

    def start(self):
        for family, config in zip((4, 6), self.configs):
            self._spawn(f"/usr/sbin/kea-dhcp{family}", "-c", config, ready=f"DHCP{family}_STARTED")
