"""Answers one command-line request on a core. `objcscope --core` runs this inside a batch LLDB."""

from __future__ import annotations

import os
from argparse import Namespace
from typing import Any, NoReturn

import lldb

from objcscope import _core
from objcscope.commands.lookup import command_named
from objcscope.commands.run import guarded, query
from objcscope.errors import Error
from objcscope.hosts.lldb import source
from objcscope.hosts.lldb.core_gaps import require_enough, uuid_of
from objcscope.setup import bytecode, exchange
from objcscope.source import Source

_PAGE_SIZE = 4096


def _modules(path: str) -> list[Any]:
    """While these modules exist, LLDB uses them for any image that has their UUID."""
    specs = lldb.SBModuleSpecList.GetModuleSpecifications(path)
    modules = [lldb.SBModule(specs.GetSpecAtIndex(index)) for index in range(specs.GetSize())]
    return [module for module in modules if module.IsValid()]


def _slices(path: str) -> list[Any]:
    modules = _modules(path)
    if not modules:
        raise Error(f"{path} is not a binary; give an image that the core's process had loaded")
    return modules


def _in_bundle(folder: str, listed: list[str]) -> list[str]:
    """The files in an app or another folder that are named as one of the core's images is."""
    names = {os.path.basename(each) for each in listed}
    return [os.path.join(at, n) for at, _, files in os.walk(folder) for n in files if n in names]


def _in_core(target: Any, module: Any, macho: bool) -> bool:
    uuid = uuid_of(module)
    loaded = next((each for each in target.module_iter() if uuid_of(each) == uuid), None)
    if loaded is None or macho:
        return loaded is not None
    # LLDB takes an ELF file on trust. Most cores keep each image's first page, with its build id.
    header = loaded.GetObjectFileHeaderAddress().GetLoadAddress(target)
    if header % _PAGE_SIZE:
        return False
    page = target.GetProcess().ReadMemory(header, _PAGE_SIZE, lldb.SBError()) or b""
    build_id = bytes.fromhex(uuid)
    is_checksum = len(build_id) < 8  # What LLDB makes up for a file without one.
    return is_checksum or not any(page) or build_id in page


def _open(debugger: Any, core: str, paths: list[str]) -> None:
    macho = _core.check_core(os.fsencode(core))
    listed = [os.fsdecode(path) for path, _ in _core.core_images(os.fsencode(core))]
    bundles = [path for path in paths if os.path.isdir(path)]
    paths = [path for path in paths if path not in bundles]
    files = {path: _slices(path) for path in paths}
    # LLDB looks for an image at its own path only on the system that it was built for.
    others = listed + [f for at in bundles for f in _in_bundle(at, listed)]
    found = [module for path in filter(os.path.isfile, others) for module in _modules(path)]
    # A Mach-O core lists its images itself; an ELF core's list is found through the executable.
    programs = [path for path in files if files[path][0].FindSection(".interp").IsValid()]
    executable = None if macho else next(iter(programs or paths), None)
    places = [*(os.path.dirname(os.path.abspath(path)) for path in files), *bundles]
    if places:
        from objcscope.setup.launch import lldb_quoted  # Its libraries are slow to import.

        folders = " ".join(map(lldb_quoted, places))
        debugger.SetInternalVariable(
            "target.exec-search-paths", folders, debugger.GetInstanceName()
        )

    error = lldb.SBError()
    target = debugger.CreateTarget(executable, None, None, False, error)
    if not target.IsValid() or not target.LoadCore(core, error).IsValid():
        advice = "" if macho else "; give the executable that made it with --file"
        raise Error(f"LLDB cannot open {core} ({(error.GetCString() or '').rstrip('.')}){advice}")
    found.clear()  # The target holds those that it took.
    for path, slices in files.items():
        if not any(_in_core(target, module, macho) for module in slices):
            raise Error(
                f"{path} is not among the images in {core}; "
                "give the very build that was running, or leave it out"
            )
    require_enough(target, core)
    debugger.SetSelectedTarget(target)


def answer(debugger: Any) -> NoReturn:
    name, fields = exchange.request()
    args = Namespace(**fields)
    kept: dict[str, Any] = {}

    def work() -> str:
        _open(debugger, args.core, args.file or [])
        scope = source.over(debugger, Source)
        kept["result"] = query(command_named(name), args, scope, lambda: False)
        exchange.reply(kept)
        return ""

    outcome = guarded(work)
    if outcome.failed:
        exchange.reply({"failure": outcome.text, "kind": outcome.kind})
    bytecode.save()
    os._exit(0)  # Freeing the result and a large app's symbols would take another half second.
