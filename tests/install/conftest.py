import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from objcscope.setup import launch
from support.programs import BUILD, build, image


@dataclass
class User:
    """Someone with a home folder of their own, who runs the launcher and the plain debuggers."""

    home: Path
    package: Path = BUILD / "python" / "objcscope"
    launcher: Path = BUILD / "bin" / "objcscope"
    environment: dict = field(default_factory=dict)

    def run(self, *command):
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith("XDG_")
        }
        return subprocess.run(
            [str(word) for word in command],
            env={**inherited, "HOME": str(self.home), "DEBUGINFOD_URLS": "", **self.environment},
            cwd=self.home.parent,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
            check=False,
        )

    def objcscope(self, *words):
        return self.run(self.launcher, *words)

    def debug(self, debugger, *commands, stopped_in=None, launcher=False):
        """All that the debugger prints for these commands."""
        start = [self.launcher, debugger] if launcher else [getattr(launch, f"find_{debugger}")()]
        if debugger == "lldb":
            start += ["--batch", "--source-quietly"]
            flag, run = "-o", ["settings set target.disable-aslr false", "breakpoint set -n main"]
        else:
            start += ["-batch"]
            flag, run = "-ex", ["set disable-randomization off", "break main"]
        if stopped_in:
            start, commands = [*start, stopped_in], [*run, "run", *commands]
        return self.run(*start, *(word for each in commands for word in (flag, each))).stdout

    def files(self):
        paths = [path for path in self.home.rglob("*") if path.is_file()]
        return {str(path.relative_to(self.home)): path.read_bytes() for path in paths}


@pytest.fixture
def user(tmp_path):
    home = tmp_path / "my home"
    home.mkdir()
    return User(home)


@pytest.fixture(scope="session")
def program():
    """Person, with the categories Test and Eat."""
    return build(image("demo", "categories", "-fobjc-arc")).path
