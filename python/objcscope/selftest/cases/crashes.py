from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from objcscope.selftest.check import Comparison, Facts, check


@check("an unrecognized selector that nothing caught", "explain", stop="uncaught")
def unrecognized(answer: Any, facts: Facts, _: str) -> Iterator[Comparison]:
    crash = answer["crash"] or {}
    yield "kind", crash.get("kind"), "unrecognized-selector"
    thrown = crash["exception"]
    yield "exception", [(thrown["name"], thrown["reason"])], facts.rows("exception")
    yield "receiver", crash["object"] and crash["object"]["raw"], facts.value("receiver")
    yield "came from", [each["name"] for each in crash["held_in"][:1]], ["Account._owner"]
    yield "sender", [each["function"] for each in crash["frames"][:1]], ["misuse"]


@check("a fatal error of the runtime", "explain", stop="weak")
def fatal_error(answer: Any, facts: Facts, _: str) -> Iterator[Comparison]:
    crash = answer["crash"] or {}
    yield "kind", crash.get("kind"), "fatal-error"
    yield "object", crash["object"] and crash["object"]["raw"], facts.value("dying")
    yield "caller", [each["function"] for each in crash["frames"][:1]], ["-[Listener dealloc]"]
