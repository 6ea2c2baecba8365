"""A QEMU guest with Debian's kernel, for what the host's kernel may lack: VLANs, PCI devices.

    guest = Guest(namespace, directory, "ip link add ...; leasehold ...", modules=["8021q"],
                  qemu=virtio_nic("tap0"))

The script runs on the host's own files, which are read-only but for `directory` and an empty /run.
It needs no KVM.
"""

import fcntl
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tools.lab.net import Namespace
from tools.lab.server import CACHE

BOOT_MODULES = ["virtio_pci", "virtio_net", "9pnet_virtio", "9p"]
BOOT_TIMEOUT_S = 600.0

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
modprobe -a {modules}
mkdir /host
options=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o ro,cache=loose,$options host /host
mount -t 9p -o $options directory /host{directory}
mount -t proc proc /host/proc
mount -t sysfs sys /host/sys
mount -t devtmpfs dev /host/dev
mount -t tmpfs run /host/run
ln -s /proc/self/fd /host/dev/fd
chroot /host /usr/bin/env PATH=/usr/sbin:/usr/bin /bin/sh -e {directory}/script.sh
echo "script exited with $?"
poweroff -f
"""


def unpacked_kernel() -> Path:
    """Debian's kernel and a static busybox, downloaded once and never installed."""
    unpacked = CACHE / "guest"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "guest.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not unpacked.exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
                download_kernel(Path(scratch)).rename(unpacked)
    return unpacked


def download_kernel(scratch: Path) -> Path:
    depends = subprocess.check_output(["apt-cache", "depends", "linux-image-amd64"], text=True)
    image = re.findall(r"linux-image-\d\S+", depends)[0]
    subprocess.run(["apt-get", "-qq", "download", image, "busybox-static"], cwd=scratch, check=True)
    root = scratch / "root"
    for package in scratch.glob("*.deb"):
        subprocess.run(["dpkg", "--extract", package, root], check=True)
    version = image.removeprefix("linux-image-")
    subprocess.run([root / "bin/busybox", "depmod", "-b", root, version], check=True)
    return root


def module_files(kernel: Path, modules: Sequence[str]) -> set[Path]:
    index = next(kernel.glob("lib/modules/*/modules.dep"))
    lines = (line.replace(":", "").split() for line in index.read_text().splitlines())
    needs = {Path(files[0]).stem: files for files in lines}
    return {index, *(index.parent / file for module in modules for file in needs[module])}


def with_libraries(programs: Sequence[str]) -> set[Path]:
    listings = (subprocess.check_output(["ldd", program], text=True) for program in programs)
    return set(map(Path, [*programs, *re.findall(r"/\S+", "".join(listings))]))


def build_initrd(kernel: Path, directory: Path, modules: Sequence[str], init: str,
                 programs: Sequence[str] = ()) -> Path:
    """`programs` are the host's, and bring their libraries."""
    tree, initrd = directory / "initrd.d", directory / "initrd"
    for file in (kernel / "bin/busybox", *module_files(kernel, modules), *with_libraries(programs)):
        copy = tree / file.relative_to(kernel if file.is_relative_to(kernel) else "/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    (tree / "init").write_text(init)
    (tree / "init").chmod(0o755)
    subprocess.run(f"find . | bin/busybox cpio -o -H newc >{shlex.quote(str(initrd))}",
                   shell=True, cwd=tree, check=True, capture_output=True)
    return initrd


def virtio_nic(tap: str) -> list[str]:
    """QEMU's arguments for a NIC whose cable is the interface `tap`, which QEMU creates."""
    return ["-netdev", f"tap,id={tap},ifname={tap},script=no,downscript=no",
            "-device", f"virtio-net-pci,netdev={tap},romfile="]


class Guest:
    def __init__(self, namespace: Namespace, directory: Path, script: str,
                 modules: Sequence[str] = (), qemu: Sequence[str] = (),
                 kernel_arguments: str = "") -> None:
        kernel = unpacked_kernel()
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "script.sh").write_text(script)
        modules = [*BOOT_MODULES, *modules]
        init = INIT.format(modules=" ".join(modules), directory=shlex.quote(str(directory)))
        share = "local,security_model=none,multidevs=remap"
        self.console = namespace.spawn(
            "qemu-system-x86_64", "-accel", "tcg,thread=single", "-machine", "q35", "-cpu", "max",
            "-m", 2048, "-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot",
            "-kernel", next(kernel.glob("boot/vmlinuz-*")),
            "-initrd", build_initrd(kernel, directory, modules, init),
            # On a busy host the emulated timer misses the kernel's check of it, which panics.
            "-append", f"console=ttyS0 quiet panic=-1 no_timer_check {kernel_arguments}",
            "-virtfs", f"{share},path=/,mount_tag=host,readonly=on",
            "-virtfs", f"{share},path={directory},mount_tag=directory", *qemu, name="guest")

    def wait_for(self, text: str) -> None:
        """Waits for `text` on the console."""
        self.console.wait_for(text, BOOT_TIMEOUT_S)

    def wait(self) -> bool:
        """Whether the script succeeded."""
        self.console.wait(BOOT_TIMEOUT_S)
        return "script exited with 0" in self.console.output()
