"""Builds the generated apps with clang, and keeps them under build/bench."""

from __future__ import annotations

import hashlib
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import source

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("OBJCSCOPE_BUILD", ROOT / "build")).resolve()
FOLDER = BUILD / "bench"
USUAL, LARGE = 20, 200  # Images.

OBJC_CC = BUILD / "bin" / "objc-cc"
_MACH_O = ["clang-19", "--target=x86_64-apple-macos10.15"]


def run(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _objects(compiler: list[str], sources: list[str]) -> list[Path]:
    """Named by their content, so the sizes share the images that they have in common."""
    (FOLDER / "objects").mkdir(parents=True, exist_ok=True)

    def compile_one(text: str) -> Path:
        path = FOLDER / "objects" / f"{_digest(compiler[1:], text)}.o"
        if not path.exists():
            partial = path.with_suffix(f".{os.getpid()}")
            command = [*compiler, "-w", "-g0", "-xobjective-c", "-c", "-", "-o", str(partial)]
            subprocess.run(command, input=text, text=True, check=True)
            partial.rename(path)
        return path

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(compile_one, sources))


def _link(objects: list[Path], executable: Path) -> None:
    folder = executable.parent
    # Simulators keep the system under a RuntimeRoot, and objcscope knows it by that name.
    (folder / "RuntimeRoot").mkdir(parents=True, exist_ok=True)
    libraries = [folder / f"libKit{image}.so" for image in range(len(objects) - 1)]
    libraries[0] = folder / "RuntimeRoot" / "libSystemKit.so"
    for image, library in enumerate(libraries):
        needed = sorted({0, source.dependency(image)} - {image})
        strip = ["-s"] if library == libraries[-1] else []
        inputs = [objects[image], *(libraries[each] for each in needed)]
        run(OBJC_CC, "-shared", "-Wl,--build-id", *strip, *inputs, "-o", library)
    run(OBJC_CC, "-Wl,--build-id", objects[-1], *libraries, "-o", executable)


def app(images: int) -> Path:
    """An executable on the reference runtime. It calls `checkpoint` a thousand times."""
    run(OBJC_CC, "--print-runtime")  # Brings the runtime up to date.
    sources = [source.image_source(image, images) for image in range(images)]
    objects = _objects([str(OBJC_CC)], sources)
    executable = FOLDER / f"app-{images}-{_digest(objects)}" / "App"
    if not executable.exists():
        _link(objects, executable)
    return executable


def _mach_o_objects(images: int) -> list[Path]:
    sources = [source.image_source(image, images, duplicate_class=False) for image in range(images)]
    return _objects(_MACH_O, sources)


def mach_o(images: int) -> Path:
    """The same classes in one x86-64 file, with the pointer lists and binds that otool can read."""
    objects = _mach_o_objects(images)
    path = FOLDER / f"App-{images}-{_digest(objects)}.dylib"
    if not path.exists():
        platform = ["-arch", "x86_64", "-platform_version", "macos", "10.15", "10.15"]
        flags = ["-dylib", "-no_fixup_chains", "-undefined", "dynamic_lookup"]
        run("ld64.lld-19", *platform, *flags, *objects, "-o", path)
    return path


def app_and_core(images: int, objects: int) -> tuple[Path, Path]:
    """The libraries' classes and shell.m in one executable, as today's linkers make it."""
    libraries, main = _mach_o_objects(images)[:-1], ROOT / "bench" / "shell.m"
    folder = FOLDER / f"shell-{images}-{_digest(libraries, objects, main.read_text('utf-8'))}"
    app, core = folder / "App", folder / "0-built.core"
    if not core.exists():
        folder.mkdir(exist_ok=True)
        starts = [f"start{image}" for image in range(len(libraries))]
        declared = "".join(f"void* {each}(void);" for each in starts)
        text = f"{declared} void* start_all(void) {{ return {'(), '.join(starts)}(); }}"
        flags = ["--format", "macho", "-fobjc-arc", f"-DOBJECTS={objects}"]
        run(OBJC_CC, *flags, main, *_objects(_MACH_O, [text]), *libraries, "-o", app)
        run(run(OBJC_CC, "--print-launcher").strip(), "--cores", folder, app)
    return app, core
