"""Answers one command-line request on a core. `objcscope --core` runs this inside a batch LLDB."""

from __future__ import annotations

import json
import mmap
import os
import struct
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import lldb

from objcscope.api import Scope
from objcscope.commands.run import guarded, query
from objcscope.commands.table import COMMANDS
from objcscope.errors import Error
from objcscope.launch import lldb_quoted

_MACHO_MAGIC = b"\xcf\xfa\xed\xfe"
_ELF_MAGIC = b"\x7fELF\x02\x01"
_CORE_TYPE = 4  # MH_CORE and ET_CORE alike.
_LC_SEGMENT_64 = 0x19
_PAGE_SIZE = 4096


def _macho_extents(data: mmap.mmap) -> Iterator[tuple[int, int]]:
    cursor = 32
    for _ in range(struct.unpack_from("<I", data, 16)[0]):
        command, size = struct.unpack_from("<II", data, cursor)
        if command == _LC_SEGMENT_64:
            yield struct.unpack_from("<QQ", data, cursor + 40)
        cursor += max(size, 8)


def _elf_extents(data: mmap.mmap) -> Iterator[tuple[int, int]]:
    table, size, count = struct.unpack_from("<Q14xHH", data, 32)
    for index in range(count):
        yield struct.unpack_from("<8xQ16xQ", data, table + index * size)


def _check_core(core: str) -> bool:
    """Whether it is Mach-O. LLDB opens a truncated core, in which an audit would find nothing."""
    try:
        with open(core, "rb") as file:
            header = file.read(18)
            macho = header.startswith(_MACHO_MAGIC)
            if not macho and not header.startswith(_ELF_MAGIC):
                raise Error(f"{core} is not a 64-bit Mach-O or ELF core")
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                if struct.unpack_from("<H", data, 12 if macho else 16)[0] != _CORE_TYPE:
                    raise Error(f"{core} is a binary, not a core; give binaries with --file")
                extents = _macho_extents(data) if macho else _elf_extents(data)
                whole = all(offset + size <= len(data) for offset, size in extents if size)
    except (struct.error, OverflowError):
        whole = False
    except OSError as error:
        raise Error(f"cannot read {core}: {error.strerror}") from None
    if not whole:
        raise Error(
            f"{core} is truncated; get a whole copy, "
            "or read what is left of it with `objcscope lldb --core`",
            "corrupt",
        )
    return macho


def _slices(path: str) -> list[Any]:
    """While these modules exist, LLDB uses them for any image that has their UUID."""
    specs = lldb.SBModuleSpecList.GetModuleSpecifications(path)
    modules = [lldb.SBModule(specs.GetSpecAtIndex(index)) for index in range(specs.GetSize())]
    if not any(module.IsValid() for module in modules):
        raise Error(f"{path} is not a binary; give an image that the core's process had loaded")
    return [module for module in modules if module.IsValid()]


def _in_core(target: Any, module: Any, macho: bool) -> bool:
    uuid = module.GetUUIDString() or ""
    loaded = next((each for each in target.module_iter() if each.GetUUIDString() == uuid), None)
    if loaded is None or macho:
        return loaded is not None
    # LLDB takes an ELF file on trust. Most cores keep each image's first page, with its build id.
    header = loaded.GetObjectFileHeaderAddress().GetLoadAddress(target)
    if header % _PAGE_SIZE:
        return False
    page = target.GetProcess().ReadMemory(header, _PAGE_SIZE, lldb.SBError()) or b""
    build_id = bytes.fromhex(uuid.replace("-", ""))
    is_checksum = len(build_id) < 8  # What LLDB makes up for a file without one.
    return is_checksum or not any(page) or build_id in page


def _open(debugger: Any, core: str, paths: list[str]) -> None:
    macho = _check_core(core)
    files = {path: _slices(path) for path in paths}
    # A Mach-O core lists its images itself; an ELF core's list is found through the executable.
    programs = [path for path in files if files[path][0].FindSection(".interp").IsValid()]
    executable = None if macho else next(iter(programs or paths), None)
    folders = " ".join(lldb_quoted(os.path.dirname(os.path.abspath(path))) for path in files)
    if folders:
        debugger.SetInternalVariable(
            "target.exec-search-paths", folders, debugger.GetInstanceName()
        )

    error = lldb.SBError()
    target = debugger.CreateTarget(executable, None, None, False, error)
    if not target.IsValid() or not target.LoadCore(core, error).IsValid():
        advice = "" if macho else "; give the executable that made it with --file"
        raise Error(f"LLDB cannot open {core} ({(error.GetCString() or '').rstrip('.')}){advice}")
    for path, slices in files.items():
        if not any(_in_core(target, module, macho) for module in slices):
            raise Error(
                f"{path} is not among the images in {core}; "
                "give the very build that was running, or leave it out"
            )
    debugger.SetSelectedTarget(target)


def answer(debugger: Any) -> None:
    """The request and the answer pass through a file, so that no path is ever quoted for LLDB."""
    exchange = os.environ["OBJCSCOPE_REQUEST"]
    with open(exchange, encoding="utf-8") as file:
        name, fields = json.load(file)
    args = Namespace(**fields)

    def work() -> str:
        _open(debugger, args.core, args.file or [])
        return json.dumps(query(COMMANDS[name], args, Scope.from_lldb(debugger), lambda: False))

    with open(exchange, "w", encoding="utf-8") as file:
        json.dump(guarded(work)._asdict(), file)
