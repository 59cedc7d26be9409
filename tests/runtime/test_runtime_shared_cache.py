"""What only a shipping system has: the shared cache, Swift classes and signed pointers."""

from __future__ import annotations

from runtime.paused_program import ALL_ONES, PausedProgram, paused
from runtime.runtime_variants import ALL, MIDDLE, NEWEST, PHONE, on
from support.catalogue import CHANGING_BIG_METHODS, SHARED_CACHE, SHARED_CACHE_EXTENDED, SWIFT
from support.programs import Variant, build

RUNS = [
    "SystemView who -[SystemView(Layout) who]",
    "SystemView draw -[SystemView draw]",
    "SystemView layout -[SystemView(Layout) layout]",
    "SystemView vanish nothing",
    "SystemView shared +[SystemView(Layout) shared]",
    "SystemFast who -[SystemFast who]",
    "SystemFast fast -[SystemFast fast]",
    "SystemFast draw -[SystemView draw]",
    "SystemCrowded who -[SystemCrowded who]",
    "SystemFast fast replacement",
    "SystemView added replacement",
    "SystemView layout -[SystemView(Layout) layout]",
    "SystemView vanish nothing",
]
IOS_ADDRESS = 2**36 - 1


def selector_base(program: PausedProgram) -> int:
    section = program.symbols["_objc_opt_data"]
    return section + program.read(section + 40, "q")[0]


@on(*(variant for variant in ALL if variant.since("818.2")))
def test_programs_dispatch_through_the_shared_cache(variant: Variant) -> None:
    output = build(SHARED_CACHE, variant).run()
    assert output.values("runs") == RUNS
    assert output.values("property") == ["layout", "who"]
    assert output.values("protocol") == ["Arranging", "Drawing"]


@on(NEWEST)
def test_preattached_categories_can_be_disabled(variant: Variant) -> None:
    environment = {"OBJC_DISABLE_PREATTACHED_CATEGORIES": "YES"}
    assert build(SHARED_CACHE, variant).run(environment=environment).values("runs") == RUNS


@on(NEWEST, PHONE)
def test_an_apps_category_goes_before_the_preattached_ones(variant: Variant) -> None:
    runs = build(SHARED_CACHE_EXTENDED, variant).run().values("runs")
    assert runs == ["SystemView who -[SystemView(App) who]", *RUNS[1:]]


@on(NEWEST)
def test_the_shared_cache_is_found_from_the_runtimes_roots(variant: Variant) -> None:
    with paused(SHARED_CACHE, variant) as program:
        program.run_to("used")
        start, end = program.read("dataSegmentsRanges", "2Q")
        assert start <= program.cls("SystemView") < end
        assert program.text(selector_base(program)) == "\N{SHOCKED FACE WITH EXPLODING HEAD}"
        count, size, own, absent = program.read(program.word("objc_debug_headerInfoRWs"), "IIQQ")
        assert (count, size, own & 1, absent) == (2, 8, 1, 0)

        _, _, last, buckets = program.read(program.word("gdb_objc_realized_classes"), "QIIQ")
        keys = program.read(buckets, f"{2 * (last + 1)}Q")[::2]
        names = {program.text(key) for key in keys if key != ALL_ONES}
        assert "NSObject" in names
        assert "SystemView" not in names

        def ro_or_ext(name: str) -> int:
            return program.word(program.class_data(program.cls(name)) + 8)

        assert program.word(ro_or_ext("SystemView") + 32) & 1 == 1
        assert program.word(ro_or_ext("SystemCrowded") - 1 + 8) & 3 == 1

        headers, header = [], program.word("FirstHeader")
        while header:
            headers.append(header + program.read(header, "q")[0])
            cached = start <= header < end
            header = (own if cached else program.word(header + 24)) & ~3
        assert headers[0] == start  # The last that was loaded.
        assert [bytes(program.read(at, "4B")) for at in headers] == [b"\x7fELF"] * 3


@on(PHONE)
def test_a_preoptimised_cache_serves_until_a_method_changes(variant: Variant) -> None:
    with paused(SHARED_CACHE, variant) as program:
        program.run_to("realized")
        cls = program.cls("SystemFast")
        entries = program.word(cls + 16)
        assert entries != program.symbols["_objc_empty_cache"]

        program.run_to("used")
        assert program.word(cls + 16) & IOS_ADDRESS == entries + 1
        fallback, hashing, occupied = program.read(entries - 16, "qHH")
        assert (cls + fallback, occupied) == (program.cls("SystemView"), 2)
        found = {}
        for entry in program.read(entries, f"{(hashing >> 5) + 1}Q"):
            if entry != ALL_ONES:
                distance = ((entry & 2**38 - 1) ^ 2**37) - 2**37
                selector = program.text(selector_base(program) + (entry >> 38))
                found[selector] = program.name_of(cls - 4 * distance)
        assert found == {"fast": "-[SystemFast fast]", "who": "-[SystemFast who]"}

        program.run_to("changed")
        assert program.word(cls + 16) & 1 == 0


@on(NEWEST, MIDDLE, PHONE)
def test_swift_classes_and_stubs(variant: Variant) -> None:
    assert build(SWIFT, variant).run().lines[:4] == [
        "cart -[Cart who] -[Cart(Extras) extra]",
        "name Shop.Cart 1",
        "unnamed -[Unnamed who]",
        "order -[Order(Extras) who] +[Order(Extras) who] -[Order total]",
    ]


@on(PHONE)
def test_arm64e_signs_every_pointer_on_the_way_to_a_method(variant: Variant) -> None:
    def signed(word: int) -> int:
        assert word >> 40 & 0x7FFF != 0
        return word & IOS_ADDRESS

    with paused(CHANGING_BIG_METHODS, variant) as program:
        program.run_to("added")
        isa, superclass, _, _, bits = program.read(program.cls("Base"), "5Q")
        assert signed(isa) == program.metaclass("Base")
        assert signed(superclass) == program.cls("NSObject")
        assert bits >> 63 == 1
        ro, methods = program.read(signed(program.word((signed(bits) & ~7) + 8)) - 1, "2Q")
        _, added, own = program.read(signed(methods) - 1, "3Q")
        assert signed(program.word(signed(ro) + 32)) == signed(own)
        assert (added >> 63, own >> 63) == (1, 0)
        name, types, imp = map(signed, program.read(signed(added) + 8, "3Q"))
        assert (program.text(name), program.text(types)) == ("four", "r*16@0:8")
        assert program.name_of(imp) == "addition"
