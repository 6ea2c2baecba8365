"""[dnsmasq] with 50,000 host files: the time until a rewritten one is in force, under load."""

import itertools
import select
import socket
import statistics
import time
from pathlib import Path

from bench.harness.rig import INTERFACE, V4, fresh_rig
from bench.harness.scenario import Result, Settings, Target
from bench.harness.servers import Leasehold
from tools.lab import frames
from tools.lab.net import LabError

FILES = 50_000
FEW_FILES = 500
REWRITES = 200
RATE = 5000
GOAL_MS = 100

_xids = itertools.count(1)


def measure(settings: Settings) -> Result:
    result = Result(
        f"Ironic's layout: a host file and an options file for each node. While relayed clients "
        f"lease and renew at {RATE:,} a second, never retransmitting, {REWRITES} host files are "
        "rewritten in place with another address. The time runs from opening the file to an "
        "OFFER of that address, asked for every millisecond.")
    for count in (FEW_FILES, FILES // 10 if settings.quick else FILES):
        times_ms, dropped, start_s = rewrite_under_load(settings, count)
        result.rows.append({
            "nodes": count, "start, s": start_s, "median, ms": statistics.median(times_ms),
            "slowest, ms": max(times_ms), "lost, refused or wrong": dropped})
    result.targets += [Target(f"each is in force within {GOAL_MS} ms", max(times_ms) <= GOAL_MS),
                       Target("no request is dropped", dropped == 0)]
    return result


def mac_of(node: int) -> str:
    return "0a:00:" + node.to_bytes(4, "big").hex(":")


def write_fleet(directory: Path, count: int) -> str:
    for name in ("hosts", "opts"):
        (directory / name).mkdir()
    for node in range(count):
        (directory / f"hosts/{node}").write_text(f"{mac_of(node)},set:node-{node},set:ironic\n")
        (directory / f"opts/{node}").write_text("".join(f"tag:node-{node},{rest}\n" for rest in (
            "tag:!ipxe,67,snponly.efi", "tag:ipxe,67,http://10.0.0.9/boot.ipxe", "66,10.0.0.9",
            "150,10.0.0.9", "255,10.0.0.9")))
    return (f'[dnsmasq]\nhosts-dir = "{directory}/hosts"\nopts-dir = "{directory}/opts"\n'
            "[limits]\nclient-rate = 0\n")


def rewrite_under_load(settings: Settings, count: int) -> tuple[list[float], int, float]:
    times_ms = []
    with fresh_rig(settings.data_directory, V4) as rig:
        leasehold = Leasehold("af-xdp", write_fleet(rig.directory, count))
        began = time.perf_counter()
        with leasehold.running(rig):
            start_s = time.perf_counter() - began
            with rig.storming(*V4.storm_options(), "--clients", 200_000, "--mode", "renew",
                              "--rate", RATE, "--retries", 0, "--duration", 3600) as summary:
                for turn in range(REWRITES):
                    node, address = turn * count // REWRITES, f"10.0.0.{10 + turn}"
                    with rig.generator.packet_socket(INTERFACE) as wire:
                        began = time.perf_counter()
                        (rig.directory / f"hosts/{node}").write_text(f"{mac_of(node)},{address}\n")
                        await_offer(wire, mac_of(node), address)
                        times_ms.append(1000 * (time.perf_counter() - began))
    return times_ms, summary["lost"] + summary["refused"] + summary["violations"], start_s


def await_offer(wire: socket.socket, mac: str, address: str) -> None:
    for _ in range(10_000):
        wire.send(frames.request(4, frames.Ask.DISCOVER, next(_xids), mac))
        until = time.perf_counter() + 0.001
        while (left := until - time.perf_counter()) > 0 and select.select([wire], [], [], left)[0]:
            answer = frames.answer_in(wire.recv(2048))
            if answer and answer.address == address:
                return
    raise LabError(f"{mac} was never offered {address}")
