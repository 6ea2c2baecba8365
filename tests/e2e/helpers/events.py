"""Consumers of events, and what they were given."""

import json

from tools.lab.net import wait_until


def hook(script, *arguments, name="hook", settings=""):
    words = json.dumps(["sh", "-c", script, "sh", *map(str, arguments)])
    return f'[[notify]]\nname = "{name}"\nexec = {words}\n{settings}\n'


def events_of(server, *words):
    done = server.leasectl("--json", "events", *words)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def consumer(server, name="hook"):
    return next(each for each in server.ctl("status")["notify"] if each["name"] == name)


def await_error(server, words, name="hook"):
    wait_until(lambda: words in (consumer(server, name)["last-error"] or ""), f"the error {words}")


def await_delivery(server, name="hook"):
    wait_until(lambda: consumer(server, name)["lag"] == 0, f"{name} to catch up")


def make_certificate(network, name):
    certificate, key = network.directory / f"{name}.pem", network.directory / f"{name}.key"
    network.host.run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj",
                     f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key,
                     "-out", certificate)
    return certificate, key
