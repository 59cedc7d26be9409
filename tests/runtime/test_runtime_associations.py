"""Associated objects and their tables."""

from __future__ import annotations

from runtime.paused_program import ALL_ONES, PausedProgram, paused
from runtime.runtime_variants import MIDDLE, NEWEST, OLDEST, PHONE, on
from support.programs import Variant, build, image

STEPS = image("associations", "steps")
OUTER = "_ZN4objc19AssociationsManager11_mapStorageE"

# At each checkpoint: entries/tombstones/buckets of the outer and the host's map; the same two
# sizes in 756.2; and the has_assoc bit.
TABLES = [
    ("start", "0/0/0", "null", 0),
    ("nil first", "0/0/0", "0", 0),
    ("set k0", "1/0/4 1/0/4", "1 1", 1),
    ("overwrite k0", "1/0/4 1/0/4", "1 1", 1),
    ("set k1", "1/0/4 2/0/4", "1 2", 1),
    ("erase k0", "1/0/4 1/1/4", "1 1", 1),
    ("erase k1", "0/0/0", "1 0", 1),
    ("three keys", "1/0/4 3/0/8", "1 3", 1),
    ("second host freed", "1/1/4 3/0/8", "1 3", 1),
    ("remove all", "0/0/0", "0", 1),
    ("host dealloc", "1/0/4 1/0/4", "1 1", 1),
    ("value dealloc", "0/0/0", "0", 1),
]


def inner_map(program: PausedProgram, host: int) -> int | None:
    buckets, _, _, count = program.read(OUTER, "QIII")
    addresses = range(buckets, buckets + 32 * count, 32)
    return next((at + 8 for at in addresses if program.word(at) == -host & ALL_ONES), None)


def dense_sizes(program: PausedProgram, host: int) -> str:
    maps = filter(None, [program.symbols[OUTER], inner_map(program, host)])
    return " ".join("/".join(map(str, program.read(address + 8, "III"))) for address in maps)


def legacy_sizes(program: PausedProgram, host: int) -> str:
    table = program.word("_ZN19AssociationsManager4_mapE")
    if not table:
        return "null"
    node, size = program.read(table + 16, "2Q")
    if not node:
        return str(size)
    _, _, key, inner = program.read(node, "4Q")
    assert key == host ^ ALL_ONES
    return f"{size} {program.word(inner + 16)}"


@on(NEWEST, OLDEST)
def test_each_policy_holds_its_value_as_observed(variant: Variant) -> None:
    output = build(image("associations", "policies"), variant).run()
    assert output.values("counts") == [
        "0 same 1 1 1",
        "0x1 same 2 2 2",
        "0x3 copy 1 1 1",
        "0x301 same 2 3 2",
        "0x303 copy 1 2 1",
    ]
    assert output.values("dangling") == ["1"]


@on(OLDEST, PHONE)
def test_random_edits_match_a_plain_array(variant: Variant) -> None:
    assert build(image("associations", "churn"), variant).run().lines == ["live 928", "wrong 0"]


@on(NEWEST, MIDDLE, OLDEST)
def test_the_tables_grow_and_shrink_as_observed(variant: Variant) -> None:
    with paused(STEPS, variant) as program:
        for label, dense, legacy, has_associations in TABLES:
            program.run_to(label)
            host = int(program.printed["host"], 16)
            if variant is OLDEST:
                assert legacy_sizes(program, host) == legacy, label
            else:
                assert dense_sizes(program, host) == dense, label
            assert program.word(host) >> 1 & 1 == has_associations, label


@on(NEWEST)
def test_dead_buckets_and_padding_hold_junk(variant: Variant) -> None:
    with paused(STEPS, variant) as program:
        program.run_to("erase k0")
        inner = inner_map(program, int(program.printed["host"], 16))
        assert inner
        buckets, _, _, _, padding = program.read(inner, "QIIII")
        rows = [program.read(buckets + 24 * index, "3Q") for index in range(4)]
        assert padding != 0
        assert (ALL_ONES - 1, 1, 0) in rows
        assert [all(row) for row in rows if row[0] == ALL_ONES] == [True, True]
