"""Waiting for a port's health and warnings."""

from tools.lab.net import wait_until


def warnings(server):
    return "\n".join(server.ctl("status")["warnings"])


def await_warning(server, words):
    wait_until(lambda: words in warnings(server), f"the warning {words!r}")


def await_health(server):
    def is_healthy():
        status = server.ctl("status")
        return not status["warnings"] and all(each["up"] for each in status["ports"])

    wait_until(is_healthy, "every port to be up")


def first_port(server):
    return server.ctl("status")["ports"][0]
