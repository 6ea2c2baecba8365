"""One exchange of BusyBox's client, with all that it was told."""

FIRMWARE = ["-V", "PXEClient:Arch:00007:UNDI:003000", "-x", "93:0007", "-O", "67"]
IPXE = [*FIRMWARE, "-x", "175:b10101"]


def told(network, machine, *options):
    """The variables that it gives its script, such as ip, router and boot_file."""
    script = network.directory / "print-variables"
    if not script.exists():
        script.write_text('#!/bin/sh\n[ "$1" != bound ] || env\n')
        script.chmod(0o755)
    done = machine.run("busybox", "udhcpc", "-f", "-q", "-i", "eth0", "-t", 0, "-T", 2,
                       "-s", script, *options)
    return dict(line.split("=", 1) for line in done.stdout.splitlines() if "=" in line)
