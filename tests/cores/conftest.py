"""Starting LLDB costs more than opening a core, so the tests share a few sessions."""

from __future__ import annotations

import contextlib
import functools
from dataclasses import dataclass

import pytest

from cores.core_setups import SETUPS
from support.debuggers import debugger
from support.macho_cores import Core, load_core, record
from support.programs import Image, Variant
from support.session import Session


@dataclass
class Viewer:
    variant: Variant
    session: Session
    with_files: bool

    def cores(self, spec: Image, *arguments: str):
        return record(spec, self.variant, *arguments).cores

    def show(self, core: Core) -> Core:
        load_core(self.session, core, self.with_files)
        return core

    def open(self, spec: Image, label: str, *arguments: str) -> Core:
        return self.show(record(spec, self.variant, *arguments)[label])

    def objc(self, line: str) -> dict:
        """Nothing is wrong with these cores, so any warning is a failure."""
        result = self.session.objc(line)
        assert result["warnings"] == []
        return result


@pytest.fixture(scope="session")
def make_viewer():
    with contextlib.ExitStack() as stack:
        # LLDB remembers the files that it has seen, so those without them need their own session.
        @functools.cache
        def session(host, with_files):
            return stack.enter_context(debugger(host))

        yield lambda variant, host, files: Viewer(variant, session(host, files), files)


@pytest.fixture(params=SETUPS, ids=lambda setup: f"{setup[0]}-{setup[1]}{'-files' * setup[2]}")
def viewer(request, make_viewer):
    return make_viewer(*request.param)
