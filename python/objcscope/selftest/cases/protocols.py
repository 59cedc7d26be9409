from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from objcscope.selftest.check import Comparison, Facts, check


def _signed(side: str, selector: str) -> str:
    return ("+" if side == "class" else "-") + selector


@check(
    "the app's, the system's and a new one", "protocol {} Picker", stop="declared", each="protocol"
)
def methods(answer: Any, facts: Facts, name: str) -> Iterator[Comparison]:
    ours = {
        _signed(each["side"], each["selector"]): [each["required"], each["implemented"]]
        for each in answer["methods"]
    }
    rows = facts.rows(f"declares {name}")
    yield "methods", ours, {method: [must == "1", has == "1"] for method, must, has in rows}
    yield "conforms", answer["conforms"], facts.values(f"conforms {name}")[0] == "1"


@check("who adopts it through another", "protocol Counting", stop="declared")
def adopters(answer: Any, facts: Facts, _: str) -> Iterator[Comparison]:
    yield "adopters", answer["adopters"], facts.values("adopter")


@check("a missing and a misspelt method", "audit", stop="declared")
def audit(answer: Any, facts: Facts, _: str) -> Iterator[Comparison]:
    ours = {
        each["kind"]: _signed(each["side"], each["selector"])
        for each in answer["findings"]
        if each["class"] == "Picker"
    }
    rows = facts.rows("declares Picking")
    missing = next(method for method, must, has in rows if (must, has) == ("1", "0"))
    yield "findings", ours, {"missing-required": missing, "near-miss": "-" + facts.value("written")}
