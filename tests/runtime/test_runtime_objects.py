"""Reference counts, weak references, values, and classes made or changed at run time."""

from __future__ import annotations

import signal

from runtime.paused_program import ALL_ONES, paused
from runtime.runtime_variants import ALL, NARROW_ISA, NEWEST, OLDEST, PHONE, RAW_ISA, on
from support.catalogue import IVAR_SLIDING, VALUES, WEAK
from support.programs import Variant, build, image

TAGGED_STRING = "NSTaggedPointerString"
EXPECTED_VALUES = {
    "constant": ("__NSCFConstantString", "hello"),
    "constant-chinese": ("__NSCFConstantString", "小看"),
    "eight-bit": (TAGGED_STRING, "Tag!"),
    "six-bit": (TAGGED_STRING, "UIWindow"),
    "six-bit-nine": (TAGGED_STRING, "Bookshelf"),
    "five-bit": (TAGGED_STRING, "application"),
    "heap": ("__NSCFString", "too long to be tagged"),
    "heap-chinese": ("__NSCFString", "小看😀"),
    "heap-long": ("__NSCFString", "7".zfill(300)),
    "formatted": ("__NSCFString", "1|  2|3.0|4|%|(null)"),
    "char": ("__NSCFNumber", "7"),
    "short": ("__NSCFNumber", "-300"),
    "int": ("__NSCFNumber", "42"),
    "long": ("__NSCFNumber", "-5000000000"),
    "huge": ("__NSCFNumber", str(2**60)),
    "double": ("__NSCFNumber", "1.5"),
    "global-block": ("__NSGlobalBlock__", "global"),
    "heap-block": ("__NSMallocBlock__", "call 2"),
}


@on(*ALL)
def test_strings_numbers_and_blocks(variant: Variant) -> None:
    output = build(VALUES, variant).run()
    rows = [line.split(" ", 3) for line in output.values("value")]
    assert {name: (cls, text) for name, _, cls, text in rows} == EXPECTED_VALUES
    assert output.values("stack-block")[0].endswith(" __NSStackBlock__")
    assert output.stderr == "小看 after 2 calls\n"


@on(*ALL)
def test_tagged_pointers_are_obfuscated_unless_that_is_disabled(variant: Variant) -> None:
    def forty_two(disabled: str) -> int:
        output = build(VALUES, variant).run(environment={"OBJC_DISABLE_TAG_OBFUSCATION": disabled})
        return next(int(v.split()[1], 16) for v in output.values("value") if v.startswith("int "))

    payload = 42 << 4 | 2
    if variant.arch == "arm64" and variant.since("818.2"):
        plain = 1 << 63 | payload << 3 | 3
    elif variant.platform == "macos":
        plain = payload << 4 | 3 << 1 | 1
    else:
        plain = 1 << 63 | 3 << 60 | payload
    assert forty_two("YES") == plain
    assert forty_two("NO") != plain


@on(NEWEST, OLDEST, RAW_ISA, PHONE)
def test_weak_references_and_the_steps_of_dealloc(variant: Variant) -> None:
    output = build(WEAK, variant).run()
    assert [len(line.split()) for line in output.values("referrers")] == [3, 10, 5, 0]
    assert output.lines[-4:-1] == ["dealloc sees nil", "freed ivar", "freed association"]


@on(NEWEST)
def test_weak_referrers_move_out_of_line(variant: Variant) -> None:
    with paused(WEAK, variant) as program:
        for label in ("inline", "with holes"):
            program.run_to(label)
            host = int(program.printed["host"], 16)
            stripe = program.word("objc_debug_side_tables_map") + (host >> 4 ^ host >> 9) % 64 * 64
            start, count, mask = program.read(stripe + 32, "3Q")
            entries = [program.read(start + 40 * index, "5Q") for index in range(mask + 1)]
            (slots,) = [entry[1:] for entry in entries if entry[0] == -host & ALL_ONES]
            assert count == 1
            if label == "with holes":
                assert slots[1] == 5 << 2 | 2
                slots = program.read(slots[0], f"{slots[2] + 1}Q")
            found = {hex(-slot & ALL_ONES) for slot in slots if slot}
            assert found == set(program.printed["referrers"].split())
            assert program.word(host) >> 53 & 1 == 1


@on(NEWEST, OLDEST, RAW_ISA, NARROW_ISA)
def test_a_count_overflows_into_the_side_table_and_returns(variant: Variant) -> None:
    output = build(image("retain_count"), variant).run()
    assert output.values("count") == ["1", "200", "600000", "2", "2002"]
    assert output.lines[-1] == "freed"


@on(NEWEST, OLDEST)
def test_the_inline_count_is_biased_only_in_old_releases(variant: Variant) -> None:
    with paused(image("retain_count"), variant) as program:
        program.run_to("inline")
        isa = program.word(int(program.printed["object"], 16))
        assert isa >> 56 == (199 if variant is OLDEST else 200)
        assert isa & 0x001F800000000001 == 0x001D800000000001
        assert isa & program.word("objc_debug_isa_class_mask") == program.cls("Counted")


@on(OLDEST, PHONE)
def test_classes_made_at_run_time(variant: Variant) -> None:
    output = build(image("runtime_classes"), variant).run()
    assert output.values("chain")[-1] == "Model_Hooked NSKVONotifying_Model Model NSObject"
    assert output.values("answers") == ["Model Model", "Model observer", "Model observer"]
    assert output.lines[-3:] == ["wider 24 16 Tq,N", "conforms 1 0", "duplicate nil"]


@on(NEWEST, PHONE)
def test_ivars_slide_past_a_larger_superclass(variant: Variant) -> None:
    lines = build(IVAR_SLIDING, variant).run().lines[1:]
    assert lines == ["values 1 2", "ivar _small 32", "ivar _large 40", "size 48"]


@on(NEWEST, PHONE)
def test_a_freed_object_crashes_unless_it_is_a_zombie(variant: Variant) -> None:
    program = build(image("zombie"), variant)
    assert program.run(check=False).status == -signal.SIGSEGV
    output = program.run(environment={"NSZombieEnabled": "YES"}, check=False)
    (address,) = output.values("object")
    assert f"*** -[Foo speak]: message sent to deallocated instance {address}\n" in output.stderr
