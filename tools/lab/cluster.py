"""Servers and an etcd in namespaces.

    site = Site(lab, etcd_members=3)
    site.etcd.start()
    nodes = [site.node(subnets).start() for _ in range(3)]
    machine = site.machine("machine")

Node N has eth0 with 10.0.0.N/24 and fd00::N/64 on the clients' wire, and eth1 with 192.168.7.N on
the backbone. Member N of etcd has 192.168.7.10N there.
"""

import json
from typing import Any

from tools.lab.etcd import Etcd
from tools.lab.net import Lab, Namespace, veth, wait_until
from tools.lab.server import Server


class Node(Server):
    def __init__(self, site: "Site", number: int, driver: str) -> None:
        self.name = f"pxe-{number}"
        self.address = f"10.0.0.{number}"
        self.backbone_address = f"192.168.7.{number}"
        self._etcd = site.etcd
        self._driver = driver
        namespace = site.machine(self.name)
        self.switch_port = site.last_switch_port()
        namespace.add_address("eth0", f"{self.address}/24", f"fd00::{number}/64")
        site.join_backbone(namespace, self.backbone_address)
        namespace.link_local("eth0")
        super().__init__(namespace, site.lab.directory / self.name, "")

    def configure_alone(self, subnets: str, workers: int = 1) -> None:
        self.configure(f'[[port]]\ninterface = "eth0"\ndriver = "{self._driver}"\n{subnets}',
                       workers)

    def configure_member(self, subnets: str, cluster: str = "site-a", settings: str = "",
                         workers: int = 1) -> None:
        """`settings` are further keys of [cluster]. By default no node waits to found one."""
        if "founding-wait" not in settings:
            settings = f'founding-wait = "off"\n{settings}'
        self.configure_alone(
            f'{subnets}\n[cluster]\nname = "{cluster}"\nnode = "{self.name}"\n'
            f"etcd = {json.dumps(self._etcd.urls())}\n{settings}", workers)

    def view(self) -> dict[str, Any]:
        """`cluster status`, or nothing if the server is not there. A stopped one blocks it."""
        return dict(json.loads(self.leasectl("--json", "cluster", "status").stdout or "{}"))

    def role(self) -> str:
        return str(self.view().get("role", ""))


class Site:
    def __init__(self, lab: Lab, etcd_members: int = 1) -> None:
        self.lab = lab
        self.nodes: list[Node] = []
        self.switch = lab.namespace("switch")
        self.switch.bridge("clients")
        self.switch.bridge("backbone")
        self._cables = 0
        places = {f"192.168.7.{100 + number}": lab.namespace(f"etcd-{number}")
                  for number in range(1, etcd_members + 1)}
        for address, namespace in places.items():
            self.join_backbone(namespace, address)
        self.etcd = Etcd(places, lab.directory)

    def machine(self, name: str) -> Namespace:
        """With eth0 on the clients' wire."""
        namespace = self.lab.namespace(name)
        self._plug(namespace, "eth0", "clients")
        return namespace

    def last_switch_port(self) -> str:
        return f"port{self._cables}"

    def join_backbone(self, namespace: Namespace, address: str) -> None:
        self._plug(namespace, "eth1", "backbone")
        namespace.add_address("eth1", f"{address}/24")

    def node(self, subnets: str, cluster: str = "site-a", settings: str = "",
             driver: str = "auto") -> Node:
        """Not yet started. Closing the lab fails if any of its runs ends badly."""
        node = Node(self, len(self.nodes) + 1, driver)
        node.configure_member(subnets, cluster, settings)
        self.nodes.append(node)
        self.lab.callback(node.stop)
        return node

    def start(self, *files: str, settings: str = "") -> list[Node]:
        """A node for each text of subnets. Returns once the first is active, and knows the rest."""
        nodes = [self.node(subnets, settings=settings) for subnets in files]
        for node in nodes:
            node.start()
        self.await_copies(nodes[0], *nodes[1:])
        return nodes

    def await_copies(self, active: Node, *standbys: Node) -> None:
        """Until `active` sees these nodes, or else all others, stand by with its events so far.

        Under load, what a standby reports always trails the very last event.
        """
        names = {node.name for node in standbys or self.nodes} - {active.name}
        event = self.active(active).view()["event"]

        def have_copies() -> bool:
            return names <= {each["node"] for each in active.view()["nodes"]
                             if each["role"] == "standby" and each["event"] >= event}

        wait_until(have_copies, f"{', '.join(sorted(names))} to catch up")

    def await_graces(self) -> None:
        """Until each node could go on without etcd, and has all that is in it."""
        self.await_copies(self.active())
        wait_until(lambda: all(node.view()["grace-ends"] for node in self.nodes), "the graces")

    def active(self, *among: Node) -> Node:
        """Waits until one of these nodes, or else of all, is the active one."""
        return wait_until(lambda: next((node for node in among or self.nodes
                                        if node.role() == "active"), None), "an active node")

    def _plug(self, namespace: Namespace, interface: str, bridge: str) -> None:
        self._cables += 1
        veth(self.switch, self.last_switch_port(), namespace, interface)
        self.switch.ip(f"link set {self.last_switch_port()} master {bridge}")
