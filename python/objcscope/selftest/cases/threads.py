from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from objcscope.selftest.check import Comparison, Facts, check


@check("a deadlock of @synchronized and +initialize", "locks", stop="deadlocked")
def deadlock(answer: Any, facts: Facts, _: str) -> Iterator[Comparison]:
    functions = {
        each["thread"]: next((frame["function"] for frame in each["frames"]), None)
        for each in answer["threads"]
    }
    for name in ("Ledger", "Settings"):
        locks = [each for each in answer["locks"] if each["class"] == name]
        ours = [(each["kind"], each["address"], functions.get(each["holder"])) for each in locks]
        yield f"the lock of {name}", ours, facts.rows(f"lock {name}")
        waiters = [functions[thread] for each in locks for thread in each["waiters"]]
        yield f"who waits for {name}", waiters, facts.values(f"waiter {name}")
    yield "threads in a deadlock", [len(each["threads"]) for each in answer["deadlocks"]], [2]


@check("several pages, and one object several times", "pools", stop="pooled")
def pooled(answer: Any, facts: Facts, _: str) -> Iterator[Comparison]:
    ours = [
        (str(each["count"]), str(each["objects"]))
        for thread in answer["threads"]
        for each in thread["classes"]
        if each["name"] == "Receipt"
    ]
    yield "releases and objects", ours, facts.rows("pooled")
