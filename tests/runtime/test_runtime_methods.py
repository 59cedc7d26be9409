"""Changing methods, super sends and forwarding."""

from __future__ import annotations

import re
import signal

from runtime.paused_program import PausedProgram, paused
from runtime.runtime_variants import ALL, MIDDLE, NEWEST, OBSERVED, OLDEST, PHONE, on
from support.catalogue import CHANGING_BIG_METHODS, CHANGING_SMALL_METHODS
from support.programs import Variant, build, image

CHANGES = [
    "runs Base one -[Base two]",
    "runs Base two -[Base one]",
    "returned -[Base three]",
    "runs Base three replacement",
    "returned 0",
    "runs Base three replacement",
    "returned 1",
    "runs Sub four addition",
    "returned NULL",
    "runs Sub three addition",
    "runs Base three replacement",
    "runs Base one -[Sub mine]",
    "runs Sub mine -[Base two]",
]


def has_cached_methods(program: PausedProgram, variant: Variant) -> list[bool]:
    offset = 30 if variant is MIDDLE else 28
    return [program.read(program.cls(name) + offset, "H") != (0,) for name in ("Base", "Sub")]


@on(*ALL)
def test_changing_pointer_based_methods(variant: Variant) -> None:
    assert build(CHANGING_BIG_METHODS, variant).run().lines[1:] == ["method-bit 0", *CHANGES]


@on(NEWEST, MIDDLE, PHONE)
def test_changing_relative_methods(variant: Variant) -> None:
    assert build(CHANGING_SMALL_METHODS, variant).run().lines[1:] == ["method-bit 1", *CHANGES]


@on(NEWEST, MIDDLE)
def test_relative_lists_are_swizzled_through_the_side_map(variant: Variant) -> None:
    with paused(CHANGING_SMALL_METHODS, variant) as program:
        program.run_to("exchanged")
        methods = program.symbols["_OBJC_$_INSTANCE_METHODS_Base"]
        assert program.read(methods, "II") == (0x8000000C, 3)
        buckets, entries, _, count, _, made = program.read("_ZN4objcL17smallMethodIMPMapE", "Q4IB")
        assert (entries, made) == (2, 1)
        rows = [program.read(buckets + 16 * index, "2Q") for index in range(count)]
        assert (methods + 8 + 1, program.symbols["-[Base two]"]) in rows
        assert (methods + 20 + 1, program.symbols["-[Base one]"]) in rows


@on(*OBSERVED)
def test_caches_are_laid_out_and_emptied_as_observed(variant: Variant) -> None:
    word = {OLDEST: 0x0000000200000003, MIDDLE: 0x0002801000000003, NEWEST: 0xC010000200000003}
    spared = variant is not OLDEST
    with paused(CHANGING_BIG_METHODS, variant) as program:
        program.run_to("start")
        assert program.word(program.cls("Base") + 24) == word[variant]
        ro = program.word(program.class_data(program.cls("Base")) + 8)
        header = program.read(program.word(ro + 32), "I")[0]
        assert header == (0x1A if variant is OLDEST else 0x1B)
        program.run_to("exchanged")
        assert has_cached_methods(program, variant) == [False, spared]
        program.run_to("replaced")
        assert has_cached_methods(program, variant) == [spared, spared]
        program.run_to("added")
        assert has_cached_methods(program, variant) == [False, False]


@on(NEWEST, PHONE)
def test_super_changes_the_search_and_not_the_receiver(variant: Variant) -> None:
    assert build(image("super_class"), variant).run().lines == [
        "Mid instance: Mid Mid Base Base",
        "Leaf instance: Leaf Leaf Mid Mid",
        "Leaf class: Leaf Leaf Mid Mid",
        "disguised Leaf: NSObject Leaf nil nil",
    ]


@on(NEWEST, PHONE)
def test_an_unknown_selector_is_resolved_then_forwarded_then_fatal(variant: Variant) -> None:
    output = build(image("forwarding"), variant).run(check=False)
    assert output.values("resolve")[:3] == ["resolved", "sum:and:", "large:"]
    assert output.values("result") == ["resolved resolvedForClass 1.5 9"] * 3
    assert output.values("nil") == ["0 0.0"]
    assert output.status == -signal.SIGABRT
    assert re.match(r"-\[Proxy nowhere\]: unrecognized selector sent to instance 0x", output.stderr)
