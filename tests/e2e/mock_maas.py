"""The parts of MAAS that Leasehold meets, as its sources have them: lease socket and address API.

    mock_maas.py DIRECTORY

It reads the dynamic ranges from DIRECTORY/ranges, and its API is down while DIRECTORY/down exists.
It prints each datagram and request, and keeps its "Observed" records in DIRECTORY/observed.
"""

import json
import re
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

PORT = 5240
KEY = "consumer:token:s3cret"
FIELDS = {"action": str, "mac": str, "ip_family": str, "ip": str, "timestamp": int}
COMMIT_FIELDS = FIELDS | {"lease_time": int, "hostname": str}


class Records:
    def __init__(self, directory):
        self.directory = directory
        self.lock = threading.Lock()
        self.macs = {}  # by address
        self.save()

    def save(self):
        (self.directory / "draft").write_text(json.dumps(self.macs))
        (self.directory / "draft").rename(self.directory / "observed")

    def is_dynamic(self, address):
        ranges = (map(ip_address, each.split("-"))
                  for each in (self.directory / "ranges").read_text().split())
        return any(first.version == address.version and first <= address <= last
                   for first, last in ranges)

    def update(self, notice):
        address, is_commit = ip_address(notice["ip"]), notice["action"] == "commit"
        types = COMMIT_FIELDS if is_commit else FIELDS
        assert {name: type(value) for name, value in notice.items()}.items() <= types.items()
        assert notice.keys() >= types.keys() - {"hostname"}
        assert notice["ip_family"] == f"ipv{address.version}"
        if not self.is_dynamic(address):
            return "discarded"
        self.macs = {other: mac for other, mac in self.macs.items()
                     if mac != notice["mac"] or ip_address(other).version != address.version}
        if is_commit:
            self.macs[notice["ip"]] = notice["mac"]
        self.save()
        return "took"


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        with self.server.records.lock:
            status, body = self.answer(self.server.records)
            print(self.command, self.path, status, flush=True)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    do_POST = do_GET

    def answer(self, records):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()))
        if (records.directory / "down").exists():
            return 502, "Bad Gateway"
        if url.path != "/MAAS/api/2.0/ipaddresses/":
            return 404, "Not Found"
        if not self.is_signed():
            return 401, "Authorization Error"
        if self.command == "GET":
            mac = records.macs.get(query["ip"]) if query.get("all") == "true" else None
            record = {"ip": query["ip"], "alloc_type": 6, "interface_set": [{"mac_address": mac}]}
            return 200, json.dumps([record] if mac else [])
        is_forced = form.get("force") == form.get("discovered") == "true"
        if query != {"op": "release"} or not is_forced or not records.macs.pop(form["ip"], None):
            return 400, f"IP address {form['ip']} does not exist."
        records.save()
        return 204, ""

    def is_signed(self):
        oauth = dict(re.findall(r'oauth_(\w+)="([^"]*)"', self.headers["Authorization"] or ""))
        consumer, token, secret = KEY.split(":")
        wanted = {"signature_method": "PLAINTEXT", "consumer_key": consumer, "token": token,
                  "signature": f"&{secret}"}
        return (all(unquote(oauth.get(name, "")) == value for name, value in wanted.items())
                and {"nonce", "timestamp"} <= oauth.keys())

    def log_message(self, *_):
        pass


def main(directory):
    api = HTTPServer(("127.0.0.1", PORT), Api)
    api.records = records = Records(directory)
    threading.Thread(target=api.serve_forever, daemon=True).start()
    feed = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    feed.bind(str(directory / "dhcpd.sock"))
    print("listening", flush=True)
    while notice := json.loads(feed.recv(8192)):
        with records.lock:
            print(records.update(notice), notice["action"], notice["ip"], flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
