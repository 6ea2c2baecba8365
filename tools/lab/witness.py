"""The history checker of tools/kills and tools/chaos."""

import json
import math
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tools.lab.net import LabError


class Broken(LabError):
    """The server has broken a promise."""


@dataclass
class Tenure:
    """While a machine may rely on its address, in time.monotonic()."""

    mac: str
    since: float
    until: float
    renewed_at: float = -math.inf

    def lasts(self) -> bool:
        return time.monotonic() < self.until


class Witness:
    """Remembers what the server has said, and raises Broken when it says otherwise.

    One thread may tell it of DHCP replies while another does the rest.
    """

    def __init__(self) -> None:
        self.events: list[str] = []
        self.version = 0
        self.changes_of_hands = 0
        self._tenures: dict[str, Tenure] = {}
        self._acknowledged: set[tuple[str, str]] = set()
        self._granted: set[tuple[str, str]] = set()
        self._holders_by_events: dict[str, str] = {}
        self._lost_spools: list[tuple[float, float]] = []

    @property
    def holders(self) -> dict[str, str]:
        return {address: tenure.mac for address, tenure in self.tenures().items()}

    def tenures(self) -> dict[str, Tenure]:
        return {address: each for address, each in self._tenures.copy().items() if each.lasts()}

    def acknowledged(self) -> set[tuple[str, str]]:
        """Each address with each machine that has had it."""
        return self._acknowledged.copy()

    def hear_offer(self, mac: str, address: str, asked_at: float) -> None:
        tenure = self._tenure_of(address)
        if tenure and tenure.mac != mac and tenure.since < asked_at:
            raise Broken(f"{address} was offered to {mac} while {tenure.mac} held it")

    def hear_ack(self, mac: str, address: str, until: float = math.inf) -> None:
        self._acknowledged.add((address, mac))
        heard = Tenure(mac, time.monotonic(), until)
        if not heard.lasts():
            return
        if not (tenure := self._tenure_of(address)):
            self.changes_of_hands += self._tenures.get(address, heard).mac != mac
            self._tenures[address] = heard
        elif tenure.mac == mac:
            tenure.until = max(tenure.until, until)
            tenure.renewed_at = heard.since
        else:
            raise Broken(f"{address} was acknowledged to both {tenure.mac} and {mac}")

    def hear_refusal(self, mac: str, address: str) -> None:
        if (tenure := self._tenure_of(address)) and tenure.mac == mac:
            raise Broken(f"the lease of {address} to {mac} is lost; its renewal was refused")

    def hear_release(self, mac: str, address: str) -> None:
        """Before it is sent."""
        if (tenure := self._tenure_of(address)) and tenure.mac == mac:
            tenure.until = -math.inf

    def hear_of_lost_spool(self, since: float, until: float) -> None:
        """A lease whose last renewal was then may expire early. It must still go to nobody else."""
        self._lost_spools.append((since, until))

    def hear_events(self, lines: Iterable[str], after: int) -> None:
        if after > len(self.events):
            raise Broken(f"events {len(self.events) + 1} to {after} are missing")
        for seq, line in enumerate(lines, after + 1):
            if seq <= len(self.events):
                if line != self.events[seq - 1]:
                    raise Broken(f"event {seq} was {self.events[seq - 1]} and is now {line}")
                continue
            event = json.loads(line)
            if event["seq"] != seq:
                raise Broken(f"event {event['seq']} comes in the place of {seq}")
            self._follow(event)
            self.events.append(line)

    def check(self, holders: Mapping[str, str], events: list[str], version: int) -> None:
        """Takes all that a server has after a restart."""
        self.check_leases(self.tenures(), holders)
        if len(events) < len(self.events):
            raise Broken(f"events {len(events) + 1} to {len(self.events)} are lost")
        self.hear_events(events, after=0)
        self.check_grants(self.acknowledged())
        self.check_version(version)

    def check_leases(self, tenures: Mapping[str, Tenure], holders: Mapping[str, str]) -> None:
        """`tenures` is from before `holders` was asked for."""
        for address, tenure in tenures.items():
            if address not in holders and any(since <= tenure.renewed_at <= until
                                              for since, until in self._lost_spools):
                continue
            if tenure.lasts() and holders.get(address) != tenure.mac:
                raise Broken(f"the lease of {address} to {tenure.mac} is lost; "
                             f"its holder is {holders.get(address, 'nobody')}")

    def check_grants(self, acknowledged: set[tuple[str, str]]) -> None:
        """`acknowledged` is from before the last events were asked for."""
        if silent := acknowledged - self._granted:
            raise Broken(f"no event tells of the lease of {min(silent)[0]}")

    def check_version(self, version: int) -> None:
        if version < self.version:
            raise Broken(f"version {self.version} was applied, and {version} serves")

    def check_outcome(self, holders: Mapping[str, str]) -> None:
        """The leases are just those that the events have begun and not ended."""
        if differing := holders.items() ^ self._holders_by_events.items():
            raise Broken(f"the events and the leases disagree about {min(differing)[0]}")

    def _tenure_of(self, address: str) -> Tenure | None:
        tenure = self._tenures.get(address)
        return tenure if tenure and tenure.lasts() else None

    def _follow(self, event: Mapping[str, str]) -> None:
        kind, address, mac = event["type"], event["address"], event["mac"]
        if kind == "granted":
            self._granted.add((address, mac))
            self._holders_by_events.setdefault(address, mac)
        elif event.get("state") not in ("active", "draining", "ended"):
            return
        if (holder := self._holders_by_events.get(address, "nobody")) != mac:
            raise Broken(f"event {event['seq']} has {address} {kind} for {mac}, "
                         f"and the earlier ones leave it with {holder}")
        if event.get("state") == "ended":
            del self._holders_by_events[address]
