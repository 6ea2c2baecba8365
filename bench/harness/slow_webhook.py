"""A consumer that takes a batch of events every three seconds, and prints a line for each gap."""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer


class SlowHandler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        events = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["events"]
        if any(event["type"] == "gap" for event in events):
            print("fell off the journal", flush=True)
        time.sleep(3)
        self.send_response_only(204)
        self.end_headers()


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), SlowHandler).serve_forever()
