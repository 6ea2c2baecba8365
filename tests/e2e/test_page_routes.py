"""The routes that the status page reads, and `leasectl pools`."""

import functools
import random
import unicodedata
from ipaddress import ip_address
from urllib.parse import quote

from tests.e2e.api import Api
from tests.e2e.helpers.page import RACKS, SITE, boot, import_leases
from tests.e2e.probe import mac
from tools.lab.net import wait_until


def found_by(api, text, more=""):
    found = api("GET", f"/v1/search?text={quote(text)}{more}")
    return (found["subject"], [lease["address"] for lease in found["leases"]], found["hosts"],
            found["complete"])


def test_search_reads_what_is_typed_in_each_way(network):
    api = Api(network.serve(SITE, "af-packet"))
    named = boot(network, network.machine(), "Db-7")["ip"]
    plain = network.probe().acquire(mac(0x2c8d)).address

    search = functools.partial(found_by, api)
    assert search(" dB-") == (None, [named], [], True)
    assert search("2C-8D") == (None, [plain], ["Node-1"], True)
    assert search("02aa.0000.2c8d") == ({"mac": mac(0x2c8d)}, [plain], [], True)
    assert search("Node-1") == ({"host": "Node-1"}, [], ["Node-1"], True)
    assert search(plain) == ({"address": plain}, [plain], [], True)
    assert search("10.0.0.0/24") == (None, [named, plain], ["Node-1"], True)
    assert search("10.0.0.0/24", "&limit=1") == (None, [named], ["Node-1"], False)
    api("POST", f"/v1/release?address={named}")
    assert (search("db-7")[1], search("10.0.0.0/24")[1]) == ([named], [plain])
    for bad in ["", "%20", "a" * 256]:
        assert "1 to 255 bytes" in api("GET", "/v1/search?text=" + bad, status=400)["error"]


def test_maps_put_each_lease_in_its_cell(network):
    api = Api(network.serve(SITE + RACKS, "af-packet"))
    rows = "".join(f"active,{address},{mac(n)},2099-01-01T00:00:00Z\n" for n, address in enumerate(
        ["10.7.4.0", "10.7.4.3", "10.7.4.4", "10.7.7.255"], 1))
    api("POST", "/v1/leases/import", "state,address,mac,ends\n" + rows)

    page = api("GET", "/v1/pools/maps?limit=3&skip=1")
    assert (page["total"], page["matching"], page["full"]) == (22, 22, 0)
    drawn = page["pools"][0]["map"]
    assert (drawn["cell-size"], drawn["active"]) == (4, [2, 1] + [0] * 253 + [1])
    assert api("GET", "/v1/pools/maps?filter=10.7.200.1")["pools"] == page["pools"][:1]
    assert api("GET", "/v1/pools/maps?filter=fd00")["pools"][0]["map"]["cell-size"] == 1 << 54
    assert api("GET", "/v1/pools/maps?filter=ACK-6")["matching"] == 2
    assert api("GET", "/v1/pools/maps?skip=99")["pools"] == []


def test_store_keeps_each_events_boot_stage(network):
    server = network.serve(SITE, "af-packet")
    address = boot(network, network.machine(), "a")["ip"]
    server.stop()
    api = Api(server.start())
    history = api("GET", f"/v1/show?address={address}")["history"]
    assert list(dict.fromkeys(each["stage"] for each in history)) == ["pxe", "ipxe", "system"]
    assert api("GET", f"/v1/show?address={address}&events=1")["history"] == history[-1:]


def test_search_takes_the_first_groups_of_an_address(network):
    api = Api(network.serve(SITE + RACKS, "af-packet"))
    import_leases(api, [("10.1.4.7", mac(1), ""), ("10.1.5.7", mac(2), ""),
                        ("10.10.4.7", "02:00:00:10:01:04", ""), ("10.2.4.7", mac(3), "v10.1.4")])
    api("PUT", "/v1/hosts/six", {"macs": [mac(4)], "addresses": ["fd00::7"]})

    assert found_by(api, "10.1.4") == (None, ["10.1.4.7", "10.2.4.7"], [], True)
    for text in ["10.1.5", "10.1.5.", "10.1.5.*"]:
        assert found_by(api, text) == (None, ["10.1.5.7"], [], True)
    assert found_by(api, "10.1.")[1] == ["10.1.4.7", "10.1.5.7", "10.2.4.7"]
    assert found_by(api, "10.0.0")[2] == ["Node-1"]
    for text in ["fd00:", "FD00:0", "fd00:0000:0:"]:
        assert found_by(api, text) == (None, [], ["six"], True)
    assert found_by(api, "00:00:10")[1] == ["10.10.4.7"]
    for text in ["10.1.4.7.1", "10.256", "10..4", "0:0:0:0:0", ":", "*.*", "1:" * 100]:
        assert found_by(api, text) == (None, [], [], True)


def test_search_puts_every_machine_of_a_name_before_those_that_only_contain_it(network):
    api = Api(network.serve(SITE + RACKS, "af-packet"))
    import_leases(api, [("10.0.0.102", "52:54:00:13:2c:8d", "Node-1"),
                        *((f"10.1.4.{n}", mac(n), f"node-1{n}") for n in range(1, 61))])
    assert found_by(api, "Node-1")[0] == {"host": "Node-1"}

    import_leases(api, [("10.9.4.1", mac(99), "node-1.lab.example")])
    subject, leases, hosts, complete = found_by(api, "Node-1")
    assert (subject, hosts, complete) == (None, ["Node-1"], False)
    assert (leases[:3], len(leases)) == (["10.0.0.102", "10.9.4.1", "10.1.4.1"], 50)

    for number, name in enumerate(["a-db", "db", "DB"]):
        api("PUT", f"/v1/hosts/{name}", {"macs": [mac(200 + number)]})
    assert found_by(api, "db", "&limit=2") == (None, [], ["DB", "db"], False)


def test_search_finds_a_name_in_any_script_however_it_is_typed(network):
    api = Api(network.serve(SITE.replace("Rack-6", "Köln") + RACKS, "af-packet"))
    import_leases(api, [("10.1.4.1", mac(1), r"B\xc3\xbcro-Stra\xc3\x9fe"),
                        ("10.1.4.2", mac(2), r"Caf\xe9-1")])
    api("POST", "/v1/hosts", {"add": [{"name": "Сервер-東京", "macs": [mac(3)]}]})

    for text in ["Büro", "BÜRO-STRASSE", unicodedata.normalize("NFD", "büro"), "buro",
                 r"B\xc3\xbcro"]:
        assert found_by(api, text)[1] == ["10.1.4.1"], text
    assert [found_by(api, text)[1] for text in ["CAF", r"caf\xe9"]] == [["10.1.4.2"]] * 2
    assert [found_by(api, text)[2] for text in ["сЕРВЕР", "東京"]] == [["Сервер-東京"]] * 2
    assert found_by(api, "\u200b") == found_by(api, "京都") == (None, [], [], True)
    assert api("GET", "/v1/pools/maps?filter=" + quote("KÖLN"))["matching"] == 2


def test_no_draining_range_has_an_address_that_is_given_out_and_each_lease_is_in_one(network):
    def subnet(pools):
        return '[[subnet]]\ncidr = "10.0.0.0/24"\n' + "".join(
            f'[[subnet.pool]]\nrange = "10.0.0.{first}-10.0.0.{last}"\n' for first, last in pools)

    server = network.serve(subnet([(10, 250)]), "af-packet")
    api, chance = Api(server), random.Random(1)
    leased = set(chance.sample(range(10, 251), 120))
    import_leases(api, [(f"10.0.0.{n}", mac(n), "") for n in leased])

    for _ in range(5):
        ends = sorted(chance.sample(range(10, 251), 6))
        pools = list(zip(ends[::2], ends[1::2]))
        reserved = set(chance.sample(sorted(set(range(10, 251)) - leased), 3))
        api("PUT", "/v1/config", server.config_file.read_text().split("[[subnet]]")[0] + subnet(
            pools) + "".join(f'[[host]]\nname = "h{n}"\nmacs = ["{mac(n)}"]\n'
                             f'addresses = ["10.0.0.{n}"]\n' for n in reserved))
        managed = reserved.union(*(range(first, last + 1) for first, last in pools))
        expected, run = [], []
        for n in range(10, 252):
            if run and (n in managed or n == 251):
                expected.append((f"10.0.0.{run[0]}-10.0.0.{run[-1]}", len(run)))
                run = []
            if n in leased - managed:
                run.append(n)
        wait_until(lambda: [(each["range"], each["leases"])
                            for each in api("GET", "/v1/pools")["draining"]] == expected, expected)

    printed = server.leasectl("pools").stdout
    assert len(expected) > 2 and all(text in printed for text, _ in expected)
    page = api("GET", "/v1/pools/maps?limit=2")
    assert (len(page["draining"]), page["draining-ranges"]) == (2, len(expected))


def test_reservations_show_their_use_after_the_pools(network):
    server = network.serve(SITE + '[[subnet]]\ncidr = "10.8.0.0/16"\nlink = "bmc"\n', "af-packet")
    api = Api(server)
    addresses = [str(ip_address("10.8.0.10") + 2 * n) for n in range(300)]
    api("POST", "/v1/hosts", {"add": [{"name": f"h{n}", "macs": [mac(n)], "addresses": [address]}
                                      for n, address in enumerate(addresses)]})
    import_leases(api, [(addresses[n], mac(n), "") for n in range(1, 31)])
    api("POST", f"/v1/release?address={addresses[30]}")

    assert api("GET", "/v1/pools")["reservations"] == [
        {"subnet": "10.0.0.0/24", "link": "Rack-6", "reserved": 1, "leased": 0},
        {"subnet": "10.8.0.0/16", "link": "bmc", "reserved": 300, "leased": 29}]
    assert server.leasectl("pools").stdout.splitlines()[-1].split() == [
        "10.8.0.0/16", "bmc", "300", "29", "9%"]
    pages = [api("GET", f"/v1/pools/maps?limit=2&skip={skip}") for skip in (0, 1, 3, 4)]
    assert [(len(page["pools"]), len(page["reservations"])) for page in pages] == [
        (2, 0), (1, 1), (0, 1), (0, 0)]
    [found] = api("GET", "/v1/pools/maps?filter=BMC")["reservations"]
    assert found["cells"][0] == {"range": "10.8.0.10-10.8.0.12", "reserved": 2, "leased": 1}
    assert [each["leased"] for each in found["cells"]] == [1] + [2] * 14 + [0] * 135
