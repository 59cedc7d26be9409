"""What a build makes, and what the Mach-O reader is told about each of its files."""

from __future__ import annotations

import enum
import os
from typing import TYPE_CHECKING, NamedTuple

from objcscope import _core
from objcscope.errors import Error
from objcscope.inputs.tree import Node

if TYPE_CHECKING:
    from objcscope._core import SliceInfo

_MAX_NAMED = 20


class Role(enum.IntEnum):
    """As core/macho/inputs.h has them."""

    NAMED = 0
    MAIN = 1
    EMBEDDED = 2
    FOUND = 3
    SPARE = 4


class Source(NamedTuple):
    node: Node
    role: Role
    in_app: bool = False
    absence: Error | None = None  # Why a bundle has no such file.

    @property
    def path(self) -> bytes:
        return os.fsencode(self.node.path)

    @property
    def data(self) -> memoryview | None:
        return self.node.data

    @property
    def fault(self) -> Error | None:
        return self.absence or self.node.fault


def slices(node: Node) -> list[SliceInfo]:
    """Empty if it cannot be read; opening it in earnest says why."""
    try:
        return _core.describe_file(Source(node, Role.NAMED))
    except Error:
        return []


def is_executable(node: Node) -> bool:
    return any(each["executable"] for each in slices(node))


class Kind(enum.Enum):
    APP = enum.auto()
    TOOL = enum.auto()  # An executable that was found in a folder.
    EXTENSION = enum.auto()
    TESTS = enum.auto()
    LIBRARY = enum.auto()  # Or any file that was given by name.


class Product:
    # Not a dataclass, whose import would add a tenth to a quick answer.
    def __init__(
        self, node: Node, kind: Kind, named: bool, sources: list[Source] | None = None
    ) -> None:
        self.node, self.kind, self.named = node, kind, named
        self.sources = [] if sources is None else sources
        self.guests: list[Product] = []  # An app's extensions and test bundles.


def listing(names: list[str]) -> str:
    more = len(names) - _MAX_NAMED
    return ", ".join(names[:_MAX_NAMED]) + (f" and {more:,} more" if more > 0 else "")


class Notes:
    """Warnings to be, with what was left out for one reason gathered into one."""

    def __init__(self) -> None:
        self._warnings: list[tuple[str, str]] = []
        self._left_out: dict[str, dict[str, None]] = {}

    def caution(self, message: str) -> None:
        self._warnings.append(("caution", message))

    def unread(self, path: str, error: Error | OSError) -> None:
        """Something that should have been read, and could not be."""
        if isinstance(error, OSError):
            error = Error(f"{error.strerror}, so it was not read; check it")
        kind = "read-failed" if error.kind == "bad-input" else error.kind
        self._warnings.append((kind, f"{path}: {error}"))

    def leave_out(self, path: str, reason: str) -> None:
        self._left_out.setdefault(reason, {})[path] = None

    def all(self) -> list[tuple[str, str]]:
        """The kind and the message of each."""
        return self._warnings + [
            ("caution", f"left out {listing(list(paths))}: {reason}")
            for reason, paths in self._left_out.items()
        ]
