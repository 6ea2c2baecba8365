"""A disk with a system on it, which only says on the serial port that it has started."""

import subprocess
from pathlib import Path

GREETING = "started from disk; end of boot\n"


def assembled(directory: Path, prologue: str, epilogue: str = "") -> Path:
    output = "".join(f"mov ${ord(letter)}, %al; out %al, %dx\n" for letter in GREETING)
    code = f".globl start\nstart: mov $0x3f8, %dx\n{output}1: hlt; jmp 1b"
    source = f"{prologue}\n{code}\n{epilogue}\n"
    subprocess.run(["as", "-o", directory / "system.o"], input=source, text=True, check=True)
    return directory / "system.o"


def bios_disk(directory: Path) -> str:
    """The file for QEMU's -drive."""
    image = directory / "disk.img"
    code = assembled(directory, ".code16", ".org 510; .word 0xaa55; .org 1 << 20")
    subprocess.run(["objcopy", "-O", "binary", "-j", ".text", code, image], check=True)
    return str(image)


def uefi_disk(directory: Path) -> str:
    """QEMU presents the folder as a FAT file system."""
    loader = directory / "esp/EFI/BOOT/BOOTX64.EFI"
    loader.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["ld", "-m", "i386pep", "--subsystem", "10", "--entry", "start", "-o", loader,
                    assembled(directory, "")], check=True)
    return f"fat:{directory / 'esp'}"
