"""What clusters on one etcd tell of each other's pools and reservations."""

from tests.e2e.helpers.cluster import complaint
from tests.e2e.probe import mac
from tools.lab.net import wait_until

SHARED = f'\n[[host]]\nname = "shared"\nmac = "{mac(1)}"\naddress = "10.0.0.10"\n'


def subnet(first, last):
    return (f'[[subnet]]\ncidr = "10.0.0.0/24"\n'
            f'pool = [{{ range = "10.0.0.{first}-10.0.0.{last}" }}]')


def test_diffs_dry_runs_and_changes_name_the_cluster_that_has_an_address(site):
    def candidate(subnets):
        standby.configure_member(subnets, "west")
        return standby.config_file

    def add(node, number, address, *words):
        return node.ctl("host", "add", f"h{number}", "--mac", mac(number), "--address", address,
                        *words)["warnings"]

    east = site.node(subnet(100, 149) + SHARED, "east").start()
    add(east, 2, "10.0.0.20")
    add(east, 3, "10.0.0.21")
    add(east, 4, "10.9.0.1")
    west, standby = (site.node(subnet(150, 199) + SHARED, "west").start() for _ in range(2))
    wait_until(lambda: add(west, 5, "10.0.0.21", "--dry-run"), "the reservations to be published")

    overlapping = candidate(subnet(140, 199))
    for node, *words in [(standby, "diff"), (west, "diff"), (west, "apply", "--dry-run")]:
        assert "which cluster east has" in complaint(node, *words, overlapping)
    covering = candidate(subnet(5, 30) + SHARED)
    expected = ['address 10.0.0.10 of host "shared" is also reserved in cluster east; make sure '
                "that both mean the same machine",
                "address 10.0.0.20 is in a pool here and reserved in cluster east, like 1 more; "
                "reserve it here too, or take it out of the pool"]
    assert standby.ctl("diff", covering)["warnings"] == expected
    assert west.ctl("apply", covering)["warnings"] == expected

    assert '"h5" is in a pool of cluster east' in add(west, 5, "10.0.0.120")[0]
    assert '"h6" is also reserved in cluster east' in add(west, 6, "10.0.0.20")[0]
    assert not add(west, 7, "10.0.0.50")
    assert "cluster east" not in str(add(west, 8, "10.9.0.1"))

    # The next active node takes the claim over, and withdraws what is gone.
    wait_until(lambda: add(east, 9, "10.0.0.50", "--dry-run"), "the reservation to be published")
    west.ctl("cluster", "handover")
    for name in ("h5", "h6", "h7"):
        standby.ctl("host", "remove", name)
    wait_until(lambda: not add(east, 9, "10.0.0.50", "--dry-run"), "the reservation to end")

    site.etcd.kill()
    assert "not compared with other clusters" in str(west.ctl("diff", covering)["warnings"])
