"""`leasectl host import` reads inventories as NetBox and spreadsheets export them."""

import csv
import io
import json
import random

import pytest

from tests.e2e.network import rack
from tests.support.manual import blocks
from tools.lab.server import ROOT

A, B, C, BMC = (f"52:54:00:13:2c:{last}" for last in ("0a", "0b", "0c", "ff"))
CLEAN = f"name,mac,address,rack\nn1,{A},10.0.0.11,r7\nn2,{B},fd00::12,r8\n"
HOSTS = {"n1": ([A], ["10.0.0.11"], {"rack": "r7"}), "n2": ([B], ["fd00::12"], {"rack": "r8"})}


class Fleet:
    def __init__(self, server):
        self.server = server
        self.file = server.config_file.with_name("inventory")

    def run(self, text, *flags):
        if not isinstance(text, (str, bytes)):
            text = json.dumps(text, indent=1)
        self.file.write_bytes(text.encode() if isinstance(text, str) else text)
        done = self.server.leasectl("--json", "host", "import", self.file, *flags)
        done.stderr = done.stderr.replace(str(self.file), "FILE")
        return done

    def load(self, text, *flags):
        done = self.run(text, *flags)
        assert done.returncode == 0, (text, done.stderr)
        return json.loads(done.stdout) | {"said": done.stderr}

    def refusal(self, text, *flags):
        done = self.run(text, *flags)
        assert done.returncode == 1, (text, done.stdout)
        return done.stderr

    def hosts(self):
        return {host["name"]: (host["macs"], host["addresses"], host["labels"])
                for host in self.server.ctl("hosts") if host["source"] == "api"}


@pytest.fixture
def fleet(network):
    return Fleet(network.serve(rack(0) + f"""
        [boot.install]
        bios = "install.kpxe"
        [[host]]
        name = "fixed"
        mac = "{C}"
    """))


def table(*rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def page(items, count=None, more=None):
    return {"count": count or len(items), "next": more, "previous": None, "results": items}


def nested(name, number=1):
    return {"id": number, "url": "http://netbox.example/", "display": name, "name": name}


def test_file_as_people_save_it_gives_the_same_hosts(fleet):
    assert fleet.load(CLEAN)["added"] == 2
    assert fleet.hosts() == HOSTS
    for text in [
        "\ufeff" + CLEAN.replace("\n", "\r\n"), CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=;\n" + CLEAN.replace(",", ";"), CLEAN.replace(",", " | "), CLEAN.rstrip(),
        "Rack plan, May\n,,,\n" + CLEAN + ",,,\n\n# n3,52:54:00:00:00:03\n2 machines\n",
        CLEAN.replace("n2", "\ufeffname,mac,address,rack\nn2"),
        CLEAN.replace("name,mac,address,rack", " Host Name,MAC_Address (eth0),IP-Address,RACK"),
        CLEAN.replace(".11", ".11/24").replace("::12", "::12/120").replace("r7", "r7\u00a0"),
        CLEAN.replace(A, "5254.0013.2C0A").replace(B, '"=""525400132C0B"""'),
        CLEAN.replace(A, A.replace(":", " ")).replace(B, "'" + B.replace(":", "-")),
        table(["Notes", "Name", "BMC MAC", "MAC 1", "MAC 2", "iDRAC IP", "IPv4", "IPv6", "Rack"],
              ['a "19,\ninch"', "n1", BMC, A, "N/A", "10.0.0.99", "10.0.0.11", "\u2014", "r7"],
              ["", "n2", "", "-", B, "", "", "fd00::12/64", "r8"]),
        [{"name": "n1", "mac": A, "ip": "10.0.0.11/24", "rack": "r7"},
         {"name": "n2", "macs": [B], "addresses": ["fd00::12/127"], "labels": {"rack": "r8"}}],
        {"data": {"device_list": [
            {"name": name, "rack": {"name": labels["rack"]}, "interfaces": [
                {"name": "eno1", "mac_address": macs[0], "ip_addresses": [{"address": ips[0]}]},
                {"name": "ipmi", "mac_address": BMC, "ip_addresses": []}]}
            for name, (macs, ips, labels) in HOSTS.items()]}},
    ]:
        fleet.load(f"name,mac,addresses,rack\nn1,{B},,\nn2,{A},,\n")
        fleet.load(text, "--exactly")
        assert fleet.hosts() == HOSTS, text
    assert not fleet.load(CLEAN)["changed"]


FROM_NETBOX = {"n1": ([A, B], ["10.0.0.11", "fd00::11"],
                      {"site": "Ashburn VA", "rack": "R7", "role": "GPU node", "status": "Active"})}


def test_netbox_csv(fleet):
    fleet.load(table(
        ["Name", "Device", "Enabled", "Management Only", "MAC Addresses", "Primary MAC"],
        ["eno1", "n1", True, False, f"{A.upper()}, {B.upper()}", A.upper()],
        ["bond0", "n1", True, False, A, ""], ["port 9", "n1", True, True, BMC, BMC]))
    said = fleet.load(table(
        ["Name", "Status", "Tenant", "Site", "Rack", "Role", "Type", "IP Address", "OOB IP"],
        ["n1", "Active", "", "Ashburn, VA", "R7", "GPU node", "R760", "fd00::9/64", "10.0.0.99/24"],
        ["Unnamed device", "Active", "", "Ashburn, VA", "R7", "Blank", "1U", "", ""],
        ["pdu1", "Active", "", "Ashburn, VA", "R7", "PDU", "AP8", "", ""]))["said"]
    assert 'not used: "Type"' in said and 'FILE:4: host "pdu1": it is new and has no MAC' in said
    fleet.load(table(
        ["IP Address", "VRF", "Status", "Role", "Assigned", "DNS name", "Interface", "Parent"],
        ["10.0.0.11/24", "Global", "DHCP", "", True, "n1.example", "eno1", "n1"],
        ["fd00::11/64", "Global", "Active", "Secondary", True, "", "eno1", "n1"],
        ["10.0.0.99/24", "Global", "Active", "", True, "", "iDRAC9", "n1"],
        ["10.0.0.50/24", "Global", "Reserved", "", False, "", "", ""]))
    assert fleet.hosts() == FROM_NETBOX


def test_netbox_rest(fleet):
    def interface(name, mac, mgmt_only=False, device=nested("n1")):
        return {"id": 5, "device": device, "name": name, "enabled": True, "parent": None,
                "mac_address": mac, "primary_mac_address": {"id": 3, "mac_address": mac},
                "mac_addresses": [{"id": 3, "mac_address": mac}], "mgmt_only": mgmt_only}

    def address(text, port):
        return {"address": text, "status": {"value": "dhcp", "label": "DHCP"}, "role": None,
                "assigned_object": port and nested(port) | {"device": nested("n1")},
                "nat_inside": None, "dns_name": ""}

    first = json.dumps(page([interface("eno1", A), interface("mgmt", BMC, True)], 3, "http://2"))
    second = json.dumps(page([interface("eno2", B)], 3))
    assert "hold 2 items of 3" in fleet.refusal(first)
    assert "hold 1 items of 3" in fleet.refusal(second)
    assert "two machines" in fleet.refusal([interface("a", A), interface("b", B, False,
                                                                         nested("n1", 2))])
    fleet.load(first + second)
    assert not fleet.load(f"[{first}, {second}]")["changed"]
    fleet.load(page([nested("n1") | {
        "device_type": {"model": "R760"}, "role": nested("GPU node"), "tenant": None,
        "site": nested("Ashburn, VA"), "rack": nested("R7"), "oob_ip": None,
        "status": {"value": "active", "label": "Active"}, "primary_ip6": None,
        "primary_ip4": {"id": 8, "address": "10.0.0.9/24"}, "custom_fields": {"bmc_mac": BMC}}]))
    assert fleet.hosts()["n1"][1] == ["10.0.0.9"]
    fleet.load(page([address("10.0.0.11/24", "eno1"), address("fd00::11/64", "eno1"),
                     address("10.0.0.99/24", "BMC"), address("10.0.0.50/24", None)]))
    assert fleet.hosts() == FROM_NETBOX


def test_what_the_file_has_no_column_for_stays(fleet):
    fleet.load(f'name,mac,ip,rack,label:gpu\nn1,{A},"10.0.0.11 fd00::11",r7,h100\n')
    fleet.server.ctl("host", "boot", "n1", "install")
    fleet.load("name,ip,rack,boot\nn1,10.0.0.21,,\n", "--label", "site=a", "--label", "row=2")
    labels = {"gpu": "h100", "site": "a", "row": "2"}
    assert fleet.hosts() == {"n1": ([A], ["10.0.0.21", "fd00::11"], labels)}
    assert fleet.server.ctl("hosts")[1]["boot"] == "install"
    fleet.load("name,ipv6\nn1,\n")
    assert fleet.hosts()["n1"][1] == ["10.0.0.21"]


def test_listing_of_hosts_is_an_inventory(fleet):
    fleet.load(CLEAN)
    fleet.load("name,circuit-id,remote-id,lease-time,boot\nn3,Ethernet1/3,leaf 7,1h,install\n")
    before = fleet.server.ctl("hosts")
    listing = fleet.server.leasectl("--json", "hosts").stdout
    assert not fleet.load(listing, "--exactly")["changed"]
    assert fleet.load(f"name,mac\nother,{BMC}\n", "--exactly")["removed"] == 3
    fleet.load(listing, "--exactly")
    assert fleet.server.ctl("hosts") == before


def test_error_names_the_file_the_row_and_the_host_once(fleet):
    for row, words in [
        *((f"n2,{mac},,", "is a number") for mac in (
            "5.254E+11", "5.2540012E11", '"5,254E+11"', "1122334455", "525400000000",
            "525400123456.0")),
        ("n2,52:54:00:13:2c,,", "is not a MAC"), (f"n2,{B},10.0.0.256,", "is not an IP address"),
        (f"n2,{B},4,", "NetBox only counts"), (f"n2,{B},,K\xf6ln", "is not UTF-8"),
        (f"n2,{C},,", 'belongs to host "fixed"'), (f"n2,{B},10.0.0.255,", "not usable"),
        (f"n1,{B},,r8", 'both "r7" and "r8"'),
    ]:
        text = f"name,mac,address,rack\nn1,{A},,r7\n\n{row}\n".encode("latin-1")
        [error] = fleet.refusal(text).splitlines()
        assert error.startswith("leasectl: FILE:4: "), error
        assert words in error and error.count(f'host "{row[:2]}"') == 1, error
    for text, words in [
        ([{"name": "n1", "mac": A}, {"name": "n2", "mac": 5.254e11}], 'FILE: item 2: host "n2": '),
        (f'[\n{{"name": "n1", "mac": "{A}",\n"mac": "{B}"}}]', "FILE:3: an object has the key"),
        (f"name,mac\nn1,{A}\n,{B}\n", "FILE:3: the row names no machine"),
        (f"name,mac\nn1,{A},{B}\n", "FILE:2: the row has 3 cells"),
        (f"Name,Device,MAC\nn1,R760,{A}\n", "may be the machine's name"),
        (f"name,mac,label:a b\nn1,{A},c\n", 'FILE:2: host "n1": "a b" cannot name a label'),
        (f"n1,{A}\n", "no line is a header"), ("[" * 100, "nest over 64"),
    ]:
        assert words in fleet.refusal(text)
    assert fleet.hosts() == {}


def test_exactly_removes_the_other_hosts_that_are_selected(fleet):
    fleet.load(CLEAN)
    only = f"name,mac\nn3,{BMC}\n"
    assert fleet.load(only, "--exactly", "--dry-run")["removed"] == 2
    assert fleet.run(only, "--selector", "rack=r7").returncode == 2
    assert fleet.hosts() == HOSTS
    fleet.load(only, "--exactly", "--selector", "rack=r7")
    assert set(fleet.hosts()) == {"n2", "n3"}


def test_removing_most_of_a_fleet_must_be_confirmed(fleet):
    rows = [f"n{n},52:54:00:00:{n >> 8:02x}:{n & 255:02x}\n" for n in range(1, 201)]
    fleet.load("name,mac\n" + "".join(rows))
    assert "confirm" in fleet.refusal("name,mac\n" + rows[0], "--exactly")
    assert fleet.load("name,mac\n" + rows[0], "--exactly", "--confirm")["removed"] == 199


def test_file_that_is_cut_short_removes_no_host(fleet):
    fleet.load(CLEAN)
    as_json = fleet.server.leasectl("--json", "hosts").stdout.rstrip()
    header, first, _ = CLEAN.splitlines(keepends=True)
    dice = random.Random(1)
    cuts = ["", header, "[]", json.dumps(page([])), (header + first).rstrip()]
    cuts += [CLEAN[:size] for size in dice.sample(range(len(header + first)), 12)]
    cuts += [CLEAN[:len(header + first) + size] for size in (1, 2, 3, 20)]
    cuts += [as_json[:size] for size in dice.sample(range(len(as_json)), 12)]
    for text in cuts:
        fleet.refusal(text, "--exactly", "--confirm")
    assert fleet.hosts() == HOSTS


def test_example_of_the_manual(fleet):
    [text] = [block.text for block in blocks(ROOT / "docs/inventory.md") if block.language == "csv"]
    assert fleet.load(text)["said"] == ""
    assert fleet.hosts()["n2"] == (["52:54:00:13:2c:02"], ["10.0.0.12"], {"rack": "r7"})
