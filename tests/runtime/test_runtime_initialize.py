"""When +initialize runs, and whose."""

from __future__ import annotations

import pytest

from runtime.paused_program import paused
from runtime.runtime_variants import NEWEST, OBSERVED, OLDEST, PHONE, on
from support.programs import Variant, build, image

TRANSCRIPTS = {
    "each": "initialize Base Base; initialize Mid Mid; initialize Leaf Leaf",
    "inherited": "initialize Base Base; initialize Base Mid; initialize Base Leaf",
    "categories": "initialize Base(W) Base; initialize Base(W) Mid; initialize Leaf Leaf",
    "from_own_load": "load Base begins; initialize Base Base; load Base ends",
    "from_other_load": (
        "load Other begins; initialize Base(Y) Base; initialize Base(Y) Mid; initialize Leaf Leaf; "
        "load Other ends; load Base; load Leaf; load Base(Y)"
    ),
    "reentrant": "initialize Base begins; initialize Mid Mid; initialize Base ends",
    "lookup": "found 1; initialize Base Base; found 0",
    "waiting": "initialize Base begins; initialize Base ends; waiter resumes",
    "deadlock": "entered 2 finished 0",
}


@pytest.mark.parametrize(
    ("variant", "name"),
    [*((NEWEST, name) for name in TRANSCRIPTS), (PHONE, "categories"), (OLDEST, "waiting")],
    ids=str,
)
def test_initialize(variant: Variant, name: str) -> None:
    assert "; ".join(build(image("initialize", name), variant).run().lines) == TRANSCRIPTS[name]


@on(*OBSERVED)
def test_the_state_is_in_the_metaclass(variant: Variant) -> None:
    expected = [0x80080001, 0x90080001, 0xA0080001]
    if variant is OLDEST:
        expected = [0x80080000, 0x90080000, 0xA0090000]
    with paused(image("initialize", "lookup"), variant) as program:
        for label, flags in zip(["realized", "initialize Base", "done"], expected):
            program.run_to(label)
            assert program.class_flags(program.metaclass("Base")) == flags
            assert program.class_flags(program.cls("Base")) == 0x80080000


@on(NEWEST)
def test_a_subclass_stays_initializing_until_its_superclass_ends(variant: Variant) -> None:
    with paused(image("initialize", "reentrant"), variant) as program:
        program.run_to("Mid returned")
        assert program.class_flags(program.metaclass("Mid")) == 0x90080001
        program.run_to("done")
        assert program.class_flags(program.metaclass("Mid")) == 0xA0080001
