"""`objcscope COMMAND --core`, on Mach-O and ELF cores."""

from __future__ import annotations

import json
import shutil

import pytest

from cores.core_setups import APPLE_SILICON, INTEL, PUZZLE, objcscope
from objcscope.setup import bytecode
from support.catalogue import CATEGORIES_IN_SIBLINGS, LOAD_IN_LIBRARY
from support.debuggers import debug
from support.macho_cores import Core, file_arguments, record
from support.matrix import column
from support.programs import REPO, build, runtime_library


def macho_core(variant=INTEL):
    return record(CATEGORIES_IN_SIBLINGS, variant)["used"]


@pytest.fixture(scope="module", params=[INTEL, APPLE_SILICON], ids=str)
def elf_core(request, tmp_path_factory):
    program = build(CATEGORIES_IN_SIBLINGS, request.param)
    path = tmp_path_factory.mktemp("elf") / "core"
    with debug(program, "gdb") as session:
        session.run_to("used")
        session.save_core(path)
    printed = program.run()
    files = (program.path, *program.path.parent.glob("*.so"), runtime_library(request.param))
    return Core("used", path, files, printed, printed)


def check_methods(core, *arguments):
    output = objcscope("methods", "Foo", "-i", "--json", *arguments)
    assert (output.status, output.stderr) == (0, "")
    result = json.loads(output.stdout)
    assert column(result["lists"], "owner") == core.before.values("instance-order")[0].split()
    assert (result["prediction"], result["warnings"]) == (False, [])


def refusal(*arguments):
    output = objcscope(*arguments)
    assert (output.status, output.stdout) == (2, "")
    (line,) = output.stderr.splitlines()
    return line


def moved(core, folder):
    """The arguments for a core from another machine, where none of its paths exists."""
    folder.mkdir()
    contents = core.path.read_bytes()
    for old in {bytes(path.parent) for path in core.files}:
        contents = contents.replace(old, b"/" + b"x" * (len(old) - 1))
    (folder / "core").write_bytes(contents)
    files = [shutil.copy(path, folder) for path in reversed(core.files)]
    return ["--core", folder / "core", *file_arguments(files)]


@pytest.mark.parametrize("variant", [INTEL, APPLE_SILICON], ids=str)
def test_a_macho_core_needs_no_files(variant):
    core = macho_core(variant)
    check_methods(core, "--core", core.path)


def test_the_python_host_answers_too(monkeypatch):
    monkeypatch.setenv("OBJCSCOPE_NO_PLUGIN", "1")
    output = objcscope("doctor", *macho_core().arguments)
    assert output.status == 0
    assert "the layout fits" in output.stdout and "Python host" in output.stdout


def test_moved_macho_files_are_found_in_any_order(tmp_path):
    core = record(LOAD_IN_LIBRARY, INTEL)["main"]
    output = objcscope("load", "--json", *moved(core, tmp_path / "a 'b' $c"))
    order = json.loads(output.stdout)["order"]
    assert column(order, "owner") == core.before.values("load")
    assert not any(column(order, "opened"))


def test_an_elf_core_needs_only_its_executable(elf_core):
    check_methods(elf_core, "--core", elf_core.path, "--file", elf_core.files[0])


def test_moved_elf_files_are_found_in_any_order(elf_core, tmp_path):
    check_methods(elf_core, *moved(elf_core, tmp_path / "a 'b' $c"))


def test_audit_exits_1_on_findings_that_the_baseline_lacks(tmp_path):
    assert objcscope("audit", *record(PUZZLE, INTEL)["doSomething"].arguments).status == 0
    found = objcscope("audit", "--json", *macho_core().arguments)
    assert found.status == 1
    baseline = tmp_path / "baseline.json"
    baseline.write_text(found.stdout)
    # Another CPU moves every address.
    rebuilt = macho_core(APPLE_SILICON).arguments
    assert objcscope("audit", "--baseline", baseline, *rebuilt).status == 0


def test_a_wrong_class_name_gets_the_nearest():
    assert "Foo" in refusal("class", "Fooo", *macho_core().arguments).replace("Fooo", "")


def test_what_is_not_a_core_is_refused(tmp_path):
    (tmp_path / "empty").touch()
    for path, reason in {
        tmp_path / "missing": "is not a file",
        tmp_path / "empty": "is not a 64-bit Mach-O or ELF core",
        macho_core().files[0]: "is a binary, not a core",
        runtime_library(INTEL): "is a binary, not a core",
    }.items():
        assert f"{path} {reason}" in refusal("audit", "--core", path)


def check_refusals(core, other_build, tmp_path):
    contents = core.path.read_bytes()
    for size in (40, len(contents) // 2):
        (tmp_path / "cut").write_bytes(contents[:size])
        assert "cut is truncated" in refusal("audit", "--core", tmp_path / "cut")
    message = refusal("audit", "--core", core.path, "--file", other_build)
    assert f"{other_build} is not among the images" in message


def test_a_cut_macho_core_and_the_wrong_files_are_refused(tmp_path):
    core = macho_core()
    check_refusals(core, record(PUZZLE, INTEL).cores[0].files[0], tmp_path)
    assert "LICENSE is not a binary" in refusal(
        "audit", *core.arguments, "--file", REPO / "LICENSE"
    )


@pytest.mark.parametrize("elf_core", [INTEL], ids=str, indirect=True)
def test_a_cut_elf_core_and_the_wrong_executable_are_refused(elf_core, tmp_path):
    check_refusals(elf_core, build(LOAD_IN_LIBRARY, INTEL).path, tmp_path)


def test_lldbs_python_is_compiled_once_and_only_in_a_private_folder(tmp_path, monkeypatch):
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    words = ("methods", "Foo", "--json", *macho_core().arguments)
    first = objcscope(*words)
    saved = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.pyc")}
    assert any(path.match("lldb/__init__.*") and "hosts" not in path.parts for path in saved)
    assert (first.status, objcscope(*words).stdout) == (0, first.stdout)
    assert {path: path.stat().st_mtime_ns for path in saved} == saved
    (tmp_path / "objcscope").chmod(0o777)
    assert bytecode.environment() == {}

    (kept := tmp_path / "objcscope" / "notes.txt").touch()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    assert "Emptied the cache" in objcscope("uninstall").stdout
    assert list(kept.parent.iterdir()) == [kept]
