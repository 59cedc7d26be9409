"""Mach-O cores of the fixture programs, one for each checkpoint.

run = record(categories(), Variant("951.1", "arm64"))
with debugger("plugin") as session:
    load_core(session, run["used"])
    winner = session.objc("resolve -[Foo who]")["winner"]
"""

from __future__ import annotations

import dataclasses
import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.programs import Image, Output, Variant, build, runtime_library
from support.session import Session


@dataclass(frozen=True)
class Core:
    label: str
    path: Path
    files: tuple[Path, ...]  # The executable, its libraries and libobjc.
    before: Output  # What the program had printed.
    after: Output  # What it printed from here on.

    @property
    def arguments(self) -> list[str | Path]:
        """For the `objcscope` command line."""
        return ["--core", self.path, *file_arguments(self.files)]


@dataclass(frozen=True)
class Recording:
    output: Output
    cores: tuple[Core, ...]

    def __getitem__(self, label: str) -> Core:
        """The first with that label. A program that aborts leaves one called "abort"."""
        found = [core for core in self.cores if core.label == label]
        assert found, f"no checkpoint {label}\n{self.output}"
        return found[0]


def as_macho(variant: Variant) -> Variant:
    return dataclasses.replace(variant, format="macho")


def file_arguments(files) -> list[str | Path]:
    return [word for path in files for word in ("--file", path)]


def launch_files(spec: Image, variant: Variant) -> tuple[Path, ...]:
    """The Mach-O images that are there at launch, the executable first."""
    variant = as_macho(variant)
    executable = build(spec, variant).path

    def linked(image: Image) -> list[Path]:
        own = executable.with_name(variant.file_name(image.name))
        return [own, *(path for library in image.links for path in linked(library))]

    return (*dict.fromkeys(linked(spec)), runtime_library(variant))


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="cores-")


@functools.cache
def record(spec: Image, variant: Variant, *arguments: str) -> Recording:
    """Runs the program as Mach-O. The cores last until this process exits."""
    program = build(spec, as_macho(variant))
    folder = Path(tempfile.mkdtemp(dir=_scratch().name))
    output = program.run(*arguments, cores=folder, check=False)
    assert output.status == 0 or any(folder.glob("*-abort.core")), output
    opened = [program.path.with_name(program.variant.file_name(each.name)) for each in spec.opens]
    launched = launch_files(spec, variant)
    files = (*launched, *opened, launched[-1].with_name("libobjc.collections.dylib"))
    lines = output.stdout.splitlines(keepends=True)
    stops = [index for index, line in enumerate(lines) if line.startswith("checkpoint ")]
    cores = []
    for number, stop in enumerate([*stops, len(lines)]):
        for path in folder.glob(f"{number}-*.core"):
            before, after = (Output(0, "".join(part), "") for part in (lines[:stop], lines[stop:]))
            contents = path.read_bytes()
            loaded = tuple(file for file in files if bytes(file) in contents)
            cores.append(Core(path.stem.partition("-")[2], path, loaded, before, after))
    return Recording(output, tuple(cores))


def load_core(session: Session, core: Core, with_files: bool = False) -> None:
    """Replaces an LLDB session's target, and selects the caller of `checkpoint`.

    Without the files, LLDB reads each image's symbols out of the core, as it does from a device.
    """
    session.attempt("target delete --all")  # Fails where there is none yet.
    for path in core.files if with_files else ():
        # From then on LLDB knows the file by its UUID.
        session.command(f'target create --no-dependents "{path}"')
    session.command(f'target create --core "{core.path}"')
    if core.label != "abort":
        select_frame(session, 1)


def select_frame(session: Session, index: int) -> None:
    """Prints nothing. To print a frame's arguments, LLDB itself tries to run code in the target."""
    thread = "lldb.debugger.GetSelectedTarget().GetProcess().GetSelectedThread()"
    session.command(f"script frame = {thread}.SetSelectedFrame({index})")
