"""What a kind of trace is. Each is one module in `kinds`, which defines KIND."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from objcscope.tracing import kinds, text

if TYPE_CHECKING:
    from argparse import Namespace

    from objcscope.render.page import Page
    from objcscope.results import TraceEvent
    from objcscope.tracing.recorder import Recorder


class Kind(NamedTuple):
    name: str
    #: What one event is called, and several, as in "3 swizzles".
    noun: tuple[str, str]
    #: Sets the points, on `recorder.group`. It is given the operand, or "". If it raises an Error,
    #: the command fails and leaves nothing behind.
    start: Callable[[Recorder, str], None]
    #: Prints this kind's events, of which there is at least one.
    text: Callable[[Page, Kind, list[TraceEvent], Namespace], None] = text.listing
    #: Such as "OBJECT", if it takes one.
    operand: str = ""


def all_kinds() -> dict[str, Kind]:
    names = (each.name for each in pkgutil.iter_modules(kinds.__path__))
    found = (importlib.import_module(f"{kinds.__name__}.{name}").KIND for name in names)
    return {each.name: each for each in found}
