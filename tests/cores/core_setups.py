"""The releases, CPUs and hosts that the tests of Mach-O cores run over."""

from __future__ import annotations

import subprocess
from pathlib import Path

from support.programs import Output, Variant, image, of_chosen_release
from support.session import OBJCSCOPE

INTEL = Variant(arch="x86_64")
APPLE_SILICON = Variant("973.1", "arm64")
PHONE = Variant("818.2", "arm64", "ios", arm64e=True)
OLDEST = Variant("756.2", "x86_64")
VARIANTS = of_chosen_release(INTEL, APPLE_SILICON, PHONE, OLDEST)
# Each with whether LLDB is given the images' files, or has to read them out of the core.
SETUPS = [
    (variant, host, (row + column) % 2 == 0)
    for row, variant in enumerate(VARIANTS)
    for column, host in enumerate(("plugin", "lldb"))
]

_PROGRAMS = Path(__file__).with_name("programs")
PUZZLE = image(_PROGRAMS, "puzzle", "-fobjc-arc")
CONSTRUCTOR = image(_PROGRAMS, "constructor")
MISTAKES = image(_PROGRAMS, "mistakes", links=[image("load", "Other", name="libOther.so")])


def objcscope(*arguments) -> Output:
    done = subprocess.run([OBJCSCOPE, *arguments], capture_output=True, text=True, check=False)
    return Output(done.returncode, done.stdout, done.stderr)
