"""What a check is. Each lives in `cases/NAME.py`, and is about the program `cases/NAME.m`."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from objcscope.commands.table import COMMANDS
from objcscope.errors import Error


class Facts:
    """What a program wrote with `fact`: on each line a name, then fields, with tabs between."""

    def __init__(self, text: str) -> None:
        self._rows: dict[str, list[tuple[str, ...]]] = {}
        for line in text.splitlines():
            name, *fields = line.split("\t")
            rows = self._rows.setdefault(name, [])
            if fields:  # A name alone says that the program looked, whatever it found.
                rows.append(tuple(fields))

    def rows(self, name: str) -> list[tuple[str, ...]]:
        if name not in self._rows:
            raise Error(f"the program did not report '{name}'")
        return self._rows[name]

    def pairs(self, name: str) -> dict[str, str]:
        return {row[0]: row[1] for row in self.rows(name)}

    def values(self, name: str) -> list[str]:
        return [row[0] for row in self.rows(name)]

    def value(self, name: str) -> str:
        return self.values(name)[-1]


#: What is being compared, our value, and the runtime's or the program's.
Comparison = tuple[str, Any, Any]
#: Given the command's JSON, the facts and the subject (or "").
Compare = Callable[[Any, Facts, str], Iterable[Comparison]]


class Check(NamedTuple):
    title: str
    question: str
    stop: str
    each: str
    source: Path
    compare: Compare
    first: tuple[str, str] | None = None

    @property
    def command(self) -> str:
        return self.question.split()[0]


_checks: list[Check] = []


def check(
    title: str, question: str, *, stop: str, each: str = "", first: tuple[str, str] | None = None
) -> Callable[[Compare], Compare]:
    """Has `objc QUESTION --json` typed where the program calls `stop_here(STOP)`.

    With `each`, it is typed once for every value of that fact, which takes the place of `{}`.
    `first` is an earlier stop, and a command to type there in preparation.
    """

    def register(compare: Compare) -> Compare:
        source = Path(inspect.getfile(compare)).with_suffix(".m")
        _checks.append(Check(title, question, stop, each, source, compare, first))
        return compare

    return register


def all_checks() -> list[Check]:
    """In the order of the commands."""
    for module in pkgutil.iter_modules([str(Path(__file__).with_name("cases"))]):
        importlib.import_module(f"{__package__}.cases.{module.name}")
    return sorted(_checks, key=lambda each: list(COMMANDS).index(each.command))
