"""Editing and applying a configuration."""

from tests.e2e.network import port


def edit(server, config, workers=1):
    server.configure(port("eth0") + config, workers)
    return server.config_file


def refusal(server, *words):
    done = server.leasectl(*words)
    assert done.returncode == 1, done.stdout
    return done.stderr
