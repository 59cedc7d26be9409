"""The questions whose reads are counted, each with a check of its answer against the model."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from objcscope.api import Scope

from .classes import INSTANCE, SIDES, Class
from .host import Host
from .population import App


class Cost(NamedTuple):
    reads: int
    packets: int
    bytes: int


def expected_lists(cls: Class) -> list[tuple[str, list[str]]]:
    return [(each.owner, each.selectors) for side in SIDES for each in cls.lists(side)]


def lists_in(answer: Any) -> list[tuple[str, list[str]]]:
    return [(e["owner"], [method["selector"] for method in e["methods"]]) for e in answer["lists"]]


def _methods(scope: Scope, cls: Class) -> Any:
    answer = scope.methods(cls.name)
    assert lists_in(answer) == expected_lists(cls)
    return answer


def _resolve(scope: Scope, app: App) -> Any:
    answer: Any = scope.resolve("-[UIViewController viewDidLoad]")
    lists = app.controller.lists(INSTANCE)
    assert answer["certain"] and answer["winner"]["imp"] == hex(lists[-1].imp("viewDidLoad"))
    assert answer["steps"][0]["searched"] == [each.owner for each in lists]
    return answer


def _audit(scope: Scope, app: App) -> Any:
    answer = scope.audit()
    found = {(each["kind"], each["class"], each["selector"]) for each in answer["findings"]}
    assert answer["complete"] and ("shadowed", app.unrealized.name, "layOut") in found
    return answer


def _swizzles(scope: Scope, app: App, cls: str | None) -> Any:
    answer: Any = scope.swizzles(cls)
    blocks = [e["selector"] for e in answer["chains"] if e["links"][0]["image"] == "Shop"]
    assert sorted(blocks) == sorted(app.controller.own[INSTANCE].selectors[-10:])
    return answer


def _about_object(ask: Callable[[int], Any], app: App) -> Any:
    """Of a view controller that has one association, under a key of the app's."""
    answer = ask(app.badged)
    holder = answer["objects"][0] if "objects" in answer else answer
    assert [each["value"] for each in holder["associations"]] == [hex(app.badge)]
    return answer


@contextmanager
def _hooked(app: App, count: int) -> Iterator[None]:
    selectors = app.hook_with_blocks(app.executable, count) if count else {}
    yield
    for selector in selectors:
        app.forget_replacement(app.controller.own[INSTANCE], selector)


class Question(NamedTuple):
    title: str
    ask: Callable[[Scope, App], Any]
    hooks: int = 0


QUESTIONS = {
    "methods": Question("`methods UIViewController`", lambda s, app: _methods(s, app.controller)),
    "hooked": Question(
        "the same, with 10 methods swizzled to blocks",
        lambda s, app: _methods(s, app.controller),
        hooks=10,
    ),
    "resolve": Question("`resolve -[UIViewController viewDidLoad]`", _resolve),
    "kvo": Question("`methods` on a KVO class", lambda s, app: _methods(s, app.observed)),
    "unrealized": Question(
        "`methods` on an unrealized class of the app", lambda s, app: _methods(s, app.unrealized)
    ),
    "nsobject": Question("`methods NSObject`", lambda s, app: _methods(s, app.nsobject)),
    "assoc": Question("`assoc` on a view controller", lambda s, app: _about_object(s.assoc, app)),
    "object": Question("`object` on it", lambda s, app: _about_object(s.object, app)),
    "audit": Question("`audit`", _audit),
    "swizzles": Question(
        "`swizzles`, with those 10 hooks", lambda s, app: _swizzles(s, app, None), hooks=10
    ),
    "chains": Question(
        "`swizzles UIViewController`, likewise",
        lambda s, app: _swizzles(s, app, app.controller.name),
        hooks=10,
    ),
}


def costs(app: App, name: str, local_symbols: bool) -> tuple[Cost, Cost]:
    """As the first command of a run, and again at a later stop."""
    question, host = QUESTIONS[name], Host(app, local_symbols)

    def ask() -> Cost:
        answer = question.ask(host.scope, app)
        assert answer["warnings"] == []
        return Cost(answer["reads"], host.packets, answer["bytes_read"])

    with _hooked(app, question.hooks):
        return ask(), ask()
