"""The order of +load, and the queues behind it."""

from __future__ import annotations

import pytest

from runtime.paused_program import PausedProgram, paused
from runtime.runtime_variants import NEWEST, OLDEST, PHONE, on
from support.catalogue import LOAD_IN_LIBRARY, LOAD_NESTED, load
from support.programs import Image, Variant, build, image


def queue(program: PausedProgram, kind: str) -> tuple[list[str] | None, int]:
    """The queued implementations, or None for a null array, and the allocated count."""
    names = [f"loadable_{kind}{suffix}" for suffix in ("", "_used", "_allocated")]
    array, used, allocated = (f"_ZL{len(name)}{name}" for name in names)
    start = program.word(array)
    entries = range(start, start + 16 * program.read(used, "i")[0], 16)
    imps = [program.name_of(program.word(entry + 8)) for entry in entries]
    return imps if start else None, program.read(allocated, "i")[0]


@on(NEWEST, PHONE)
@pytest.mark.parametrize(
    ("spec", "calls"),
    [
        (load(), "Base Leaf Other Leaf(X) Base(Y) Mid(Z)"),
        (LOAD_IN_LIBRARY, "Base Base(Y) Leaf Other"),
        (LOAD_NESTED, "Base Other Mid Base(Y) Base(W)"),
    ],
)
def test_load_order(variant: Variant, spec: Image, calls: str) -> None:
    assert build(spec, variant).run().values("load") == calls.split()


@on(NEWEST)
def test_load_follows_the_link_order(variant: Variant) -> None:
    output = build(load("Other Z Y Base Mid Leaf X"), variant).run()
    assert output.values("load") == ["Other", "Base", "Leaf", "Mid(Z)", "Base(Y)", "Leaf(X)"]


@on(NEWEST)
def test_a_message_runs_the_last_categorys_load(variant: Variant) -> None:
    output = build(load("Y Base W Mid"), variant).run("Base", "Mid")
    assert output.values("load") == ["Base", "Base(Y)", "Base(W)", "Base(W)", "Base(W)"]


@on(NEWEST)
def test_libraries_load_depth_first_in_link_order(variant: Variant) -> None:
    base = image("load", "Base", name="libBase.so")
    links = [
        image("load", "Y", name="libY.so", links=[base]),
        image("load", "Other", name="libOther.so"),
        image("load", "W", name="libW.so", links=[base]),
    ]
    output = build(image("load", links=links), variant).run()
    assert output.values("load") == ["Base", "Base(Y)", "Other", "Base(W)"]


@on(NEWEST, OLDEST)
def test_the_running_batch_is_detached(variant: Variant) -> None:
    with paused(load(), variant) as program:
        program.run_to("load Base")
        assert queue(program, "classes") == (None, 0)
        pending = ["+[Leaf(X) load]", "+[Base(Y) load]", "+[Mid(Z) load]"]
        assert queue(program, "categories") == (pending, 16)
        assert program.read("_ZZ17call_load_methodsE7loading", "B") == (1,)
        assert program.read("loadMethodLock", "I") != (0,)
        for name in ("Base", "Mid", "Leaf", "Other"):
            assert program.class_flags(program.cls(name)) == 0x80880000
        program.run_to("load Leaf(X)")
        assert queue(program, "categories") == (None, 0)
        program.run_to("main")
        assert program.read("_ZZ17call_load_methodsE7loading", "B") == (0,)


@on(NEWEST)
def test_an_open_inside_load_only_queues(variant: Variant) -> None:
    with paused(LOAD_NESTED, variant) as program:
        program.run_to("opened")
        counts = ("_ZL21loadable_classes_used", "_ZL24loadable_categories_used")
        assert [program.read(name, "i")[0] for name in counts] == [1, 2]
