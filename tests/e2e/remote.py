"""A server whose API listens on its own loopback, and a way to be there."""

import contextlib
import http.client

from tests.e2e.network import SERVER_CIDRS, port

ADDRESS = "127.0.0.1:8067"
TOKEN = "0123456789abcdef"


def listening_server(network, config):
    """Not yet started."""
    token_file = network.directory / "token"
    token_file.write_text(TOKEN + "\n")
    network.host.add_address("eth0", *SERVER_CIDRS)
    network.host.link_local("eth0")
    api = f'[api]\nlisten = "{ADDRESS}"\ntoken-file = "{token_file}"\n'
    return network.server(api + port("eth0", "af-packet") + config)


def fetch(namespace, target, address=ADDRESS, method="GET", body=None):
    """The status and the text of a request without a token."""
    with namespace.entered(), contextlib.closing(http.client.HTTPConnection(address)) as connection:
        connection.request(method, target, body)
        response = connection.getresponse()
        return response.status, response.read().decode()
