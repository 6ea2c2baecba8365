"""leasectl follows a standby's pointer to the active node."""

import socket

from tests.e2e.api import Api
from tests.e2e.helpers.cluster import complaint
from tests.e2e.network import rack
from tests.e2e.probe import mac
from tests.e2e.remote import TOKEN
from tools.lab.net import wait_until
from tools.lab.server import program


def test_change_goes_to_the_active_node_only_with_a_token_and_over_tls(site):
    def configure(node, listen, settings=""):
        node.configure_member(
            f'[api]\nlisten = "{listen}:8067"\ntoken-file = "{token}"\n'
            f'certificate-file = "{certificate}"\nkey-file = "{key}"\n{rack(0)}', settings=settings)

    def pointer(standby):
        return Api(standby)("POST", "/v1/cluster/handover", status=409)["active-url"]

    def make_second_active(listen, settings=""):
        second.stop()
        configure(second, listen, settings)
        site.active(first)
        second.start()
        site.await_copies(first)
        first.ctl("cluster", "handover")
        wait_until(lambda: first.role() == "standby", "the first node to stand by")

    token, certificate, key = (site.lab.directory / name for name in ("token", "crt", "key"))
    token.write_text(TOKEN)
    site.switch.run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=api",
                    "-addext", "subjectAltName=IP:10.0.0.1,IP:10.0.0.2", "-keyout", key,
                    "-out", certificate)
    credentials = ["--token-file", token, "--ca-file", certificate]
    first, second = site.node(""), site.node("")
    for node in (first, second):
        configure(node, node.address)
        node.start()
    site.await_copies(first)

    add = ["host", "add", "a", "--mac", mac(1)]
    assert "to https://10.0.0.1:8067, give --token-file" in complaint(second, *add)
    done = second.leasectl(*credentials, *add)
    assert done.returncode == 0 and "goes to pxe-1 at https://10.0.0.1:8067" in done.stderr
    assert [host["name"] for host in first.ctl("hosts")] == ["a"]
    done = second.namespace.run(program("leasectl"), "--socket", "https://10.0.0.2:8067",
                                *credentials, "cluster", "handover")
    assert done.stdout == "pxe-2 is now the active server.\n"

    make_second_active("0.0.0.0")
    assert pointer(first) == f"https://{socket.gethostname()}:8067"
    make_second_active("127.0.0.1")
    assert "pxe-2 names no URL for its API" in complaint(first, *credentials, *add)
    make_second_active("127.0.0.1", 'api-url = "http://10.0.0.2:8067"')
    assert "passes no token on without TLS" in complaint(first, *credentials, *add)
    # A pointer that leads to a standby is not followed again.
    make_second_active("127.0.0.1", 'api-url = "https://10.0.0.1:8067"')
    said = complaint(first, *credentials, *add)
    assert said.count("goes to") == 1 and "pxe-1 is a standby; send this" in said
