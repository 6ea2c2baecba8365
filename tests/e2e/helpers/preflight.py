"""Running `leasehold --preflight`."""

from tools.lab.server import program


def preflight(network, *arguments, prefix=(), leasehold=None):
    return network.host.run(*prefix, leasehold or program("leasehold"), "--preflight", *arguments,
                            check=False)


def commands_in(report):
    return [line.strip() for line in report.splitlines() if line.startswith(" ")]
