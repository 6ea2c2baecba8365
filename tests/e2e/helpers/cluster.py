"""What a cluster and its nodes hold."""

from tests.e2e.helpers.events import events_of
from tools.lab.net import wait_until

CHECKPOINT = "/leasehold/clusters/site-a/state/checkpoint"
LOG = "/leasehold/clusters/site-a/log/"


def complaint(node, *words):
    done = node.leasectl(*words)
    assert done.returncode == 1, done.stdout
    return done.stderr


def await_compaction(etcd):
    wait_until(lambda: "compacted" in etcd.etcdctl("get", "--rev=2", LOG, check=False).stderr,
               "etcd to be compacted")


def other_warnings(node):
    """Than the one that a cluster of one node gets after a few seconds."""
    return [each for each in node.ctl("status")["warnings"] if "no standby is left" not in each]


def listed(node):
    return [(each["node"], each["role"]) for each in node.view()["nodes"]]


def holdings(node):
    """Each node works out the times from its own clock."""
    return {address: (lease["mac"], lease["state"]) for address, lease in node.leases().items()}


def history(node):
    return [(each["stream"], each["seq"], each["type"]) for each in events_of(node)]
