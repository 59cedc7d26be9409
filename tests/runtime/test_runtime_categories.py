"""Which category wins, and when categories attach."""

from __future__ import annotations

import pytest

from runtime.paused_program import ALL_ONES, PausedProgram, paused
from runtime.runtime_variants import NEWEST, OBSERVED, OLDEST, PHONE, RAW_ISA, on
from support.catalogue import (
    CATEGORIES_DEPENDENCY_LINKED_FIRST,
    CATEGORIES_IN_LIBRARIES,
    CATEGORIES_IN_SIBLINGS,
    CATEGORIES_OPENED,
    categories,
)
from support.programs import Variant, build

UNATTACHED = "_ZN4objcL20unattachedCategoriesE"


def owners(letters: str) -> str:
    return " ".join([*(f"Foo({letter})" for letter in letters), "Foo"])


def waiting(program: PausedProgram, variant: Variant) -> dict[str, str]:
    """The unattached table, as the letters of the categories under each class's symbol."""
    records = {}
    if variant.since("779.1"):
        negated = variant.since("940.4")
        buckets, _, _, count = program.read(UNATTACHED, "QIII")
        for bucket in range(buckets, buckets + 24 * count, 24):
            key, first, second = program.read(bucket, "3Q")
            if key not in ((1, 2) if negated else (ALL_ONES, ALL_ONES - 1)):
                array = (first, second >> 1 & 0x7FFFFFFF) if second & 1 else (bucket + 8, 1)
                records[-key & ALL_ONES if negated else key] = array
    else:
        table = program.word("_ZZL20unattachedCategoriesvE12category_map")
        _, _, last, buckets = program.read(table, "QIIQ") if table else (0, 0, -1, 0)
        for key, value in (program.read(buckets + 16 * index, "2Q") for index in range(last + 1)):
            if key != ALL_ONES:
                records[key] = (value + 8, program.read(value, "I")[0])
    return {
        program.name_of(key): "".join(
            program.text(program.word(program.word(start + 16 * index))) for index in range(count)
        )
        for key, (start, count) in records.items()
    }


@on(NEWEST)
@pytest.mark.parametrize(("order", "newest_first"), [("C A Foo B", "BAC"), ("Foo A", "A")])
def test_the_category_linked_last_comes_first(
    variant: Variant, order: str, newest_first: str
) -> None:
    assert build(categories(order), variant).run().lines == [
        f"-who Foo({newest_first[0]})",
        f"+who Foo({newest_first[0]})",
        f"instance-order {owners(newest_first)}",
        f"class-order {owners(newest_first)}",
        "properties " + " ".join(f"only{name}" for name in [*newest_first, "Foo"]),
        "protocols " + " ".join(f"Protocol{name}" for name in [*newest_first, "Foo"]),
    ]


@on(OLDEST, PHONE)
def test_libraries_attach_before_the_executable(variant: Variant) -> None:
    output = build(CATEGORIES_IN_LIBRARIES, variant).run()
    assert output.values("instance-order") == [owners("CBA")]


@on(NEWEST)
def test_of_two_sibling_libraries_the_first_linked_wins(variant: Variant) -> None:
    output = build(CATEGORIES_IN_SIBLINGS, variant).run()
    assert output.values("instance-order") == [owners("BCA")]


@on(NEWEST, OLDEST)
def test_dyld4_goes_by_load_order_and_not_by_dependency(variant: Variant) -> None:
    output = build(CATEGORIES_DEPENDENCY_LINKED_FIRST, variant).run()
    assert output.values("instance-order") == [owners("AB" if variant is NEWEST else "BA")]


@on(NEWEST, OLDEST)
def test_a_class_name_is_in_the_bucket_that_objc4_gives_it(variant: Variant) -> None:
    with paused(CATEGORIES_OPENED, variant) as program:
        program.run_to("main")
        _, _, last, buckets = program.read(program.word("gdb_objc_realized_classes"), "QIIQ")
        # "Foo" folds to 0x6f6f46, which the final mix takes to this.
        index = (0x6F6F46 + 0x6F29 * 65521) & last
        while program.word(buckets + 16 * index + 8) != program.cls("Foo"):
            assert program.word(buckets + 16 * index) != ALL_ONES
            index = (index + 1) & last


@on(*OBSERVED, RAW_ISA, PHONE)
def test_an_opened_library_overrides_a_cached_method(variant: Variant) -> None:
    output = build(CATEGORIES_OPENED, variant).run("late")
    assert output.values("-who") == output.values("+who") == ["Foo(C)", "Foo(E)"]
    assert output.values("instance-order") == [owners("CBA"), owners("EDCBA")]


@on(*OBSERVED)
def test_categories_of_a_lazy_class_wait_for_its_first_use(variant: Variant) -> None:
    with paused(CATEGORIES_OPENED, variant, "early") as program:
        program.run_to("main")
        assert waiting(program, variant) == {
            "OBJC_CLASS_$_Foo": "ABC",
            "OBJC_METACLASS_$_Foo": "ABC",
        }
        if variant is not OLDEST:
            assert program.read(UNATTACHED, "QIII")[1:] == (2, 0, 64)
        program.run_to("opened")
        assert waiting(program, variant)["OBJC_CLASS_$_Foo"] == "ABCDE"
        assert program.class_flags(program.cls("Foo")) >> 31 == 0
        program.run_to("used")
        assert waiting(program, variant) == {}
        if variant is not OLDEST:
            assert program.read(UNATTACHED, "QIII") == (0, 0, 0, 0)


@on(NEWEST)
def test_one_waiting_category_is_stored_in_the_bucket(variant: Variant) -> None:
    with paused(categories("Foo A"), variant) as program:
        program.run_to("main")
        assert waiting(program, variant)["OBJC_CLASS_$_Foo"] == "A"


@on(NEWEST)
@pytest.mark.parametrize(
    ("arguments", "first_load"),
    [
        (["Foo A B C", "-DCLASS_LOAD"], "Foo"),
        (["Foo A B C", "-DA_LOAD"], "Foo(A)"),
        (["Foo A B C", "-DCLASS_LOAD", "-DCATEGORY_LOAD"], "Foo"),
        (["Foo A B C Sub"], "Sub"),
    ],
)
def test_any_load_finds_every_category_attached(
    variant: Variant, arguments: list[str], first_load: str
) -> None:
    with paused(categories(*arguments), variant) as program:
        program.run_to(f"load {first_load}")
        assert waiting(program, variant) == {}
        rw = program.class_data(program.cls("Foo"))
        methods = program.word(program.word(rw + 8) - 1 + 8)
        assert methods & 3 == 1
        count, _, *lists = program.read(methods - 1, "II4Q")
        assert count == 4
        first_imps = [program.name_of(program.word(address + 8 + 16)) for address in lists]
        assert " ".join(imp[2:].split()[0] for imp in first_imps) == owners("CBA")


@on(NEWEST)
def test_a_class_without_categories_has_no_extension(variant: Variant) -> None:
    with paused(categories("Foo"), variant) as program:
        program.run_to("used")
        ro = program.word(program.class_data(program.cls("Foo")) + 8)
        assert ro & 1 == 0
        assert program.text(program.word(ro + 24)) == "Foo"
        methods = program.word(ro + 32)
        header, count = program.read(methods, "II")
        selectors = [program.word(methods + 8 + 24 * index) for index in range(count)]
        assert (header, count, selectors) == (0x1B, 3, sorted(selectors))
