"""What crossed a cable, as tshark reads it."""

import subprocess

from tools.lab.net import wait_until

REPLIES = "(dhcp.type == 2 || dhcpv6.msgtype in {2, 7, 13}) && !icmp && !icmpv6"


class Capture:
    """Records what comes in at one interface."""

    def __init__(self, namespace, interface, directory):
        self._file = directory / f"{interface}.pcap"
        self._tcpdump = namespace.spawn("tcpdump", "-Z", "root", "--immediate-mode", "-U",
                                        "-Q", "in", "-i", interface, "-w", self._file)
        self._tcpdump.wait_for("listening on")

    def fields(self, display_filter, *names):
        """One list of values for each frame that matches."""
        done = subprocess.run(
            ["tshark", "-n", "-r", self._file, "-o", "ip.check_checksum:TRUE",
             "-o", "udp.check_checksum:TRUE", "-Y", display_filter, "-T", "fields",
             *(f"-e{name}" for name in names)], capture_output=True, text=True)
        assert done.returncode == 0 or "cut short" in done.stderr, done.stderr
        return [line.split("\t") for line in done.stdout.splitlines()]

    def faults_in_replies(self, at_least):
        """Everything that tshark warns of: malformed options, bad lengths, bad checksums."""
        def replies():
            rows = self.fields(REPLIES, "_ws.expert.severity", "_ws.expert.message")
            return rows if len(rows) >= at_least else None

        warning = 0x600000
        return [message for levels, message in wait_until(replies, f"{at_least} captured replies")
                if any(int(level) >= warning for level in levels.split(",") if level)]
