"""Prints the tables of docs/performance.md."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from bench import (
    cable,
    growth,
    handles,
    heap,
    iphone,
    live,
    processes,
    programs,
    report,
    shell,
    source,
    trace,
)

_PARTS = (
    "cable",
    "iphone",
    "process",
    "heap",
    "growth",
    "file",
    "shell",
    "session",
    "trace",
    "loading",
)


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
    parser.add_argument(
        "--quick", action="store_true", help="a program and a file a tenth the size"
    )
    args = parser.parse_args()
    parts = [args.only] if args.only else _PARTS
    images = programs.USUAL if args.quick else programs.LARGE

    _say("building what is not yet under build/bench; the first time, this takes minutes")
    otool = processes.find_otool() if "file" in parts else ""
    app = programs.app(images) if "process" in parts else None
    file = programs.mach_o(images) if "file" in parts else None

    print(_machine())
    if "cable" in parts:
        _say("counting packets")
        print(cable.table(args.quick), flush=True)
    if "iphone" in parts:
        print(iphone.table(), flush=True)
    if app:
        _say(f"measuring a process of {images} images")
        title = f"A running program: {_describe(images)}"
        print(report.process(title, live.measure(app)), flush=True)
    if "heap" in parts:
        _say("measuring the heap")
        print(heap.table(heap.SIZES[:1] if args.quick else heap.SIZES), flush=True)
    if "growth" in parts:
        _say("measuring how cost grows")
        print(growth.table(), flush=True)
    if file:
        _say("measuring the file")
        title = f"A Mach-O file: {_describe(images)}, {file.stat().st_size / 1e6:.0f} MB"
        times = processes.on_file(file, images * source.METHODS_PER_IMAGE, otool)
        print(report.file(title, times), flush=True)
    if "shell" in parts:
        _say("timing every command in a shell")
        print(shell.table((shell.SMALL,) if args.quick else (shell.SMALL, shell.LARGE)), flush=True)
    if "session" in parts:
        title = f"A session over a file: {_describe(programs.USUAL)}"
        methods = programs.USUAL * source.METHODS_PER_IMAGE
        print(handles.table(title, programs.mach_o(programs.USUAL), methods), flush=True)
    if "trace" in parts:
        _say("measuring a trace")
        print(trace.tables(args.quick), flush=True)
    if "loading" in parts:
        print(report.loading(processes.loading()))


main()
