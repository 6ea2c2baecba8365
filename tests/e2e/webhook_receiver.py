"""An HTTPS server on loopback that prints each batch of events that bears the right token.

    webhook_receiver.py PORT CERTIFICATE KEY TOKEN
"""

import ssl
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        allowed = self.headers["Authorization"] == f"Bearer {sys.argv[4]}"
        if allowed:
            print(self.path, self.headers["Content-Type"], body.decode().strip(), flush=True)
        self.send_response(204 if allowed else 401)
        self.end_headers()

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[2], sys.argv[3])
    server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    print("listening", flush=True)
    server.serve_forever()
