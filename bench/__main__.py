"""Prints the tables of docs/performance.md."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from bench import live, processes, programs, report, source

_PARTS = ("process", "file", "loading")


def _machine() -> str:
    facts = Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines()
    cpu = next(line.partition(": ")[2] for line in facts if line.startswith("model name"))
    lldb = programs.run("lldb-19", "--version").split()[2]
    gdb = programs.run("gdb-multiarch", "--version").splitlines()[0].split()[-1]
    return f"{cpu}, {os.cpu_count()} cores, x86-64 Linux, LLDB {lldb}, GDB {gdb}.\n"


def _say(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)


def _describe(images: int) -> str:
    classes, methods = images * source.CLASSES_PER_IMAGE, images * source.METHODS_PER_IMAGE
    return f"{classes:,} classes, {methods:,} methods"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--only", choices=_PARTS, help="measure just this")
    parser.add_argument("--quick", action="store_true", help="leave out the large size")
    args = parser.parse_args()
    parts = [args.only] if args.only else _PARTS
    sizes = [programs.USUAL] if args.quick else [programs.USUAL, programs.LARGE]

    _say("building what is not yet under build/bench; the first time, this takes minutes")
    otool = processes.find_otool() if "file" in parts else ""
    apps = {images: programs.app(images) for images in sizes if "process" in parts}
    files = {images: programs.mach_o(images) for images in sizes if "file" in parts}

    print(_machine())
    usual = None
    for images, app in apps.items():
        _say(f"measuring a process of {images} images")
        figures = live.measure(app)
        name = "The large size" if usual else "The usual size"
        print(report.process(f"{name}: {_describe(images)}", figures, usual), flush=True)
        usual = figures
    if files:
        _say("measuring the files")
        listings = {
            f"{_describe(images)}, {file.stat().st_size / 1e6:.0f} MB": processes.listings(
                file, images * source.METHODS_PER_IMAGE, otool
            )
            for images, file in files.items()
        }
        print(report.files(listings), flush=True)
    if "loading" in parts:
        print(report.loading(processes.loading()))


main()
