"""Calls Ironic's own `dnsmasq` provider as its conductor does, for a node with one port.

    ironic_conductor.py DIRECTORY MAC prepare|addresses|clean

Only the task, which would come from its database, is made up.
"""

import json
import sys
from types import SimpleNamespace

from ironic.common import dhcp_factory, pxe_utils
from ironic.conf import CONF

directory, mac, step = sys.argv[1:]
CONF([], default_config_files=[])
for group, key, value in [("dhcp", "dhcp_provider", "dnsmasq"),
                          ("dnsmasq", "dhcp_hostsdir", f"{directory}/hosts"),
                          ("dnsmasq", "dhcp_optsdir", f"{directory}/opts"),
                          ("dnsmasq", "dhcp_leasefile", f"{directory}/leases"),
                          ("pxe", "tftp_server", "10.0.0.9"),
                          ("deploy", "http_url", "http://10.0.0.9:8080")]:
    CONF.set_override(key, value, group)

info = {}
node = SimpleNamespace(
    uuid="1be26c0b-03f2-4d2e-ae87-c02d7f33c123", instance_info={}, driver_info={},
    properties={"capabilities": "boot_mode:uefi", "cpu_arch": "x86_64"},
    driver_internal_info=info, set_driver_internal_info=info.__setitem__,
    del_driver_internal_info=lambda key: info.pop(key, None), save=lambda: None)
task = SimpleNamespace(node=node, ports=[SimpleNamespace(address=mac, pxe_enabled=True)],
                       driver=SimpleNamespace(boot=SimpleNamespace(ipxe_enabled=True)))
dhcp = dhcp_factory.DHCPFactory()

if step == "prepare":
    dhcp.update_dhcp(task, [
        option for version in (4, 6)
        for option in pxe_utils.dhcp_options_for_instance(task, True, ip_version=version)])
elif step == "addresses":
    print(json.dumps(dhcp.provider.get_ip_addresses(task)))
else:
    dhcp.clean_dhcp(task)
