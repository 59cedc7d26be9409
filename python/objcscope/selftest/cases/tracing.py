from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from objcscope.selftest.check import Comparison, Facts, check

_START = ("before launch", "trace start load initialize swizzle category assoc")


def _own(answer: Any) -> list[Any]:
    """Without any from the libraries that Xcode's tools insert."""
    return [each for each in answer["events"] if each["image"] == "tracing"]


@check("+load methods and constructors", "trace show load", stop="done", first=_START)
def loads(answer: Any, facts: Facts, _: str) -> Iterator[Comparison]:
    timed = [each["description"] for each in _own(answer) if each["seconds"] is not None]
    yield "order", timed, facts.values("loaded")


@check("+initialize, and its send", "trace show initialize", stop="done", first=_START)
def initializes(answer: Any, facts: Facts, _: str) -> Iterator[Comparison]:
    ours = [(each["class"], each["trigger"]) for each in _own(answer)]
    yield "calls", ours, [(name, facts.value("send")) for name in facts.values("initialized")]


@check("a swizzle done twice", "trace show swizzle", stop="done", first=_START)
def swizzles(answer: Any, facts: Facts, _: str) -> Iterator[Comparison]:
    changes = [each["changes"][0] for each in _own(answer)]
    ours = [(each["old"]["address"], each["new"]["address"]) for each in changes]
    yield "code", ours, facts.rows("exchanged")


@check("a category", "trace show category", stop="done", first=_START)
def categories(answer: Any, facts: Facts, _: str) -> Iterator[Comparison]:
    ours = [each["after"][0] for each in _own(answer) if each["side"] == "instance"]
    yield "first list", ours, facts.values("attached")


@check("an association", "trace show assoc", stop="done", first=_START)
def associations(answer: Any, facts: Facts, _: str) -> Iterator[Comparison]:
    ours = [(each["object"], each["key"], each["value"]) for each in _own(answer)]
    yield "set", ours, facts.rows("associated")
