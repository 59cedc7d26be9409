from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from objcscope.selftest.check import Comparison, Facts, check


@check("a block, a C function and an exchange", "swizzles Screen -s appear", stop="hooked")
def chain(answer: Any, facts: Facts, _: str) -> Iterator[Comparison]:
    ours = [[link["address"] for link in each["links"]] for each in answer["chains"]]
    yield "call order", ours, [facts.values("runs")]
    ends = [(each["reaches_original"], each["harm"]) for each in answer["chains"]]
    yield "reaches the original, and harm", ends, [(True, None)]
