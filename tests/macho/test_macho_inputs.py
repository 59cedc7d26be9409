"""Fat files, bundle folders, and the files that real tools make but dyld would not load."""

import plistlib
import shutil
import struct
from pathlib import Path

import pytest

from macho.macho_tools import Linker, Reader, check_against_objdump, refusal, run

SOURCE = "extern char system_data[]; void *theirs = system_data, *own = &theirs;"


@pytest.fixture
def linker(tmp_path: Path) -> Linker:
    return Linker(tmp_path)


def fat_dylib(folder: Path, *flags: str) -> Path:
    thin = [Linker(folder, cpu).dylib(cpu, SOURCE) for cpu in ("x86_64", "arm64")]
    run("llvm-lipo-19", "-create", *flags, *thin, "-output", folder / "fat")
    return folder / "fat"


@pytest.mark.parametrize("flags", [(), ("-fat64",)])
def test_each_slice_of_a_fat_file_is_read(tmp_path: Path, flags: tuple[str, ...]) -> None:
    fat = fat_dylib(tmp_path, *flags)
    assert check_against_objdump(fat, "arm64") == check_against_objdump(fat, "x86_64") == (1, 1)
    assert Reader(fat).notes == [f"{fat}: using arm64 of x86_64, arm64; choose another with --arch"]
    assert Reader("--arch", "amd64", fat).notes == []


def test_a_thin_file_chooses_the_slice_of_a_fat_one(tmp_path: Path) -> None:
    reader = Reader(fat_dylib(tmp_path), Linker(tmp_path, "x86_64").executable("app"))
    assert (reader.names, reader.notes) == (["app", "fat"], [])


@pytest.mark.parametrize(
    ("binaries", "frameworks", "version"),
    [("", "Frameworks", ""), ("Contents/MacOS", "Contents/Frameworks", "Versions/A/")],
)
def test_an_app_is_read_in_load_order(
    linker: Linker, binaries: str, frameworks: str, version: str
) -> None:
    def framework(name: str, *links: Path) -> Path:
        path = f"My.app/{frameworks}/{name}.framework/{version}{name}"
        return linker.dylib(path, "", *links)

    deep = framework("Deep")
    left = framework("Left", framework("LeftChild", deep))
    right = framework("Right", framework("RightChild"), deep)
    framework("Alone")
    linker.dylib(f"My.app/{frameworks}/libLoose.dylib")
    linker.executable(f"My.app/{binaries}/My", "", left, right)
    # All of an image's libraries come before any of theirs, and then one branch at a time.
    order = ["My", "Left", "Right", "LeftChild", "Deep", "RightChild", "Alone", "libLoose.dylib"]
    app = linker.folder / "My.app"
    assert Reader(app).names == order
    assert Reader(f"{app}/", deep, app).names == order


def test_a_versioned_framework_is_read_once_through_its_links(linker: Linker) -> None:
    inner = linker.dylib("Kit.framework/Versions/A/Frameworks/Inner.framework/Inner")
    linker.dylib("Kit.framework/Versions/A/Kit", "", inner)
    linker.dylib("Kit.framework/Versions/B/Kit")
    kit = linker.folder / "Kit.framework"
    (kit / "Versions/Current").symlink_to("A")
    (kit / "Kit").symlink_to("Versions/Current/Kit")
    (kit / "Versions/A/Frameworks/Loop.framework").symlink_to(kit)
    assert Reader(kit, kit / "Kit").names == ["Kit", "Inner"]


def test_the_main_binary_of_a_renamed_app_is_found(linker: Linker) -> None:
    app = linker.folder / "Renamed.app"
    code = linker.dylib("Renamed.app/My.debug.dylib")
    linker.executable("Renamed.app/My", "", code)
    assert Reader(app).names == ["My", "My.debug.dylib"]
    linker.executable("Renamed.app/helper")
    assert "no main binary" in refusal(app)
    (app / "Info.plist").write_bytes(plistlib.dumps({"CFBundleExecutable": "My"}))
    assert Reader(app).names == ["My", "My.debug.dylib"]


def test_embedded_files_that_dyld_would_not_load_are_left_out(linker: Linker) -> None:
    linker.executable("My.app/My")
    frameworks = linker.folder / "My.app/Frameworks"
    Linker(linker.folder, "x86_64").dylib("My.app/Frameworks/libIntel.dylib")
    (frameworks / "libOld.dylib").write_bytes(struct.pack("<7I", 0xFEEDFACE, 7, 3, 6, 0, 0, 0))
    (frameworks / "Empty.framework").mkdir()
    (frameworks / "Static.framework").mkdir()
    run("llvm-ar-19", "rc", frameworks / "Static.framework/Static", linker.compile(SOURCE))
    reader = Reader(linker.folder / "My.app")
    assert reader.names == ["My"]
    reasons = ["no binary", "static archive", "no arm64 slice", "32-bit"]
    for note, reason in zip(reader.notes, reasons):
        assert "left out" in note
        assert reason in note
    assert len(reader.notes) == len(reasons)


def test_a_damaged_embedded_framework_is_an_error(linker: Linker) -> None:
    linker.executable("My.app/My")
    kit = linker.dylib("My.app/Frameworks/Kit.framework/Kit", SOURCE)
    kit.write_bytes(kit.read_bytes()[:5000])
    assert refusal(linker.folder / "My.app").startswith(f"{kit}: truncated")


def test_what_cannot_be_loaded_is_refused_by_name(linker: Linker) -> None:
    folder = linker.folder
    app = linker.executable("app")
    run("llvm-ar-19", "rc", folder / "libA.a", linker.compile(SOURCE))
    run("llvm-lipo-19", "-create", folder / "libA.a", "-output", folder / "libFat.a")
    run("dsymutil-19", "-q", app)
    shutil.make_archive(str(folder / "app"), "zip", folder / "app.dSYM")
    (folder / "empty").touch()
    (folder / "Nothing.app").mkdir()
    (folder / "Kit.xcframework").mkdir()
    for name, reason in {
        "missing": "No such file",
        "empty": "empty",
        "scratch.o": "an object file",
        "libA.a": "a static archive",
        "libFat.a": "a static archive",
        "app.dSYM": "a dSYM",
        "app.dSYM/Contents/Resources/DWARF/app": "a dSYM",
        "app.zip": "zip",
        "libSystem.tbd": ".tbd",
        "Nothing.app": "no main binary",
        "Kit.xcframework": "one of the .framework folders",
    }.items():
        path, _, message = refusal(folder / name).partition(": ")
        assert path == str(folder / name)
        assert reason in message
        assert "; " in message, "it should give a next step"
    assert "no x86_64 slice, only arm64" in refusal("--arch", "x86_64", app)
