"""Each kind of damage gives what can still be read, and a warning with the address."""

import json
import re
import struct
import subprocess

import pytest

from damage.recording import PAGE
from damage.victim import ASSOCIATIONS, EVERY_COMMAND, OLDEST, UNMAPPED, Victim

CLASSES = {"Animal", "Dog", "Cat", "Sleeper", "Starter", "Puppy"}


@pytest.fixture
def victim():
    return Victim()


def names(rows):
    return {row["name"] for row in rows}


def lists(result):
    return {each["owner"]: {m["selector"] for m in each["methods"]} for each in result["lists"]}


def objects(result):
    return {int(each["address"], 16): len(each["associations"]) for each in result["objects"]}


def test_a_sound_process_gives_no_warning(victim):
    for line in EVERY_COMMAND:
        assert victim.objc(line)["warnings"] == [], line


def test_cycle_of_superclasses(victim):
    animal = victim.cls("Animal")
    victim.put(animal + 8, "Q", victim.cls("Dog"))
    assert "pose" in lists(victim.warned("methods Dog -i --inherited", "corrupt", animal))["Animal"]
    assert victim.warned("resolve -[Dog absent]", "corrupt", animal)["winner"] is None
    assert victim.objc("resolve -[Dog bark]")["winner"]["owner"] == "Dog(Tricks)"


def test_cycle_of_siblings(victim):
    victim.put(victim.rw("Cat") + 24, "Q", victim.cls("Cat"))
    assert names(victim.warned("classes", "corrupt", victim.cls("Cat"))["classes"]) >= CLASSES


def test_cycle_in_the_list_of_images(victim):
    first = victim.get(victim.symbol("FirstHeader"))
    victim.put(victim.get(victim.symbol("LastHeader")) + 24, "Q", first | 1)
    owners = [each["owner"] for each in victim.warned("categories", "corrupt", first)["categories"]]
    assert {"Dog(Tricks)", "Sleeper(Early)", "Sleeper(Late)"} <= set(owners)


def test_cycles_in_a_hash_chain_and_a_tree():
    victim = Victim(OLDEST)
    expected = {victim.memory.printed["dog"]: 3, victim.memory.printed["cat"]: 1}
    first = victim.get(victim.get(victim.symbol("_ZN19AssociationsManager4_mapE")) + 16)
    victim.put(victim.get(first), "Q", first)
    assert objects(victim.warned("assoc", "corrupt", first)) == expected
    tree = victim.get(first + 24)
    leftmost, root = victim.get(tree), victim.get(tree + 8)
    victim.put(leftmost, "Q", root)
    assert objects(victim.warned("assoc", "corrupt", root)) == expected


def test_a_probe_that_never_meets_an_empty_bucket(victim):
    table = victim.symbol(ASSOCIATIONS)
    for index in range(victim.get(table + 16, "I")):
        victim.put(victim.get(table) + 32 * index, "Q", 2)
    result = victim.warned("object self", "corrupt", table)
    assert (result["class"], result["associations"]) == ("Dog", None)


@pytest.mark.parametrize(
    ("entry_size", "count"), [(24, 2**32 - 1), (24, 2**18 + 1), (0, 3), (8, 3), (0xFFFC, 3)]
)
def test_absurd_method_list(victim, entry_size, count):
    own = victim.get(victim.ro("Dog") + 32)
    victim.put(own, "II", entry_size | 3, count)
    found = lists(victim.warned("methods Dog -i", "corrupt", own))
    assert (found["Dog(Tricks)"], found["Dog"]) == ({"bark", "roll"}, set())


@pytest.mark.parametrize(("field", "offset"), [(40, 0), (48, 0), (48, 4), (64, 0), (64, 4)])
def test_absurd_protocol_ivar_or_property_list(victim, field, offset):
    address = victim.get(victim.ro("Animal") + field)
    victim.put(address + offset, "I", 0x7FFFFFF0)
    result = victim.warned("class Animal", "corrupt", address)
    keys = {40: "protocols", 48: "ivars", 64: "properties"}
    assert [key for key in keys.values() if not result[key]] == [keys[field]]


def test_absurd_count_of_lists(victim):
    array = victim.get(victim.get(victim.rw("Dog") + 8) - 1 + 8) - 1
    victim.put(array, "I", 2**31)
    assert "Animal" in lists(victim.warned("methods Dog -i --inherited", "corrupt", array))


@pytest.mark.parametrize(
    ("claimed", "spare"),
    [(5000, 0), (0xFFFF, 0), (0xFFFF, 4)],
    ids=["readable", "runs off its page", "a slot lies across the edge"],
)
@pytest.mark.parametrize("junk", [0, UNMAPPED * 4], ids=["zeros", "wild pointers"])
def test_a_count_of_lists_within_the_limits_but_wrong_is_given_up_quickly(
    victim, junk, claimed, spare
):
    field = victim.get(victim.rw("Dog") + 8) - 1 + 8
    array = victim.get(field) - 1
    slots = [victim.get(array + 8 + 8 * index) for index in range(victim.get(array, "I"))]
    slots += [junk and junk + index * 2**20 for index in range(5000)]
    moved = victim.place(struct.pack(f"<{len(slots) + 1}Q{spare}x", claimed, *slots))
    victim.put(field, "Q", moved + 1)
    assert lists(victim.warned("methods Dog -i", "corrupt", moved))["Dog(Tricks)"] == {
        "bark",
        "roll",
    }
    for line in ("methods Dog", "resolve -[Dog absent]", "audit"):
        assert victim.objc(f"{line} --stats")["reads"] < 250, line


def test_absurd_tables(victim):
    named = victim.get(victim.symbol("gdb_objc_realized_classes"))
    victim.put(named + 12, "I", 2**32 - 1)
    assert names(victim.warned("classes", "corrupt", named)["classes"]) >= CLASSES
    victim.put(victim.symbol(ASSOCIATIONS) + 16, "I", 2**31)
    assert victim.warned("object self", "corrupt", victim.symbol(ASSOCIATIONS))["retain_count"]
    victim.put(victim.cls("Dog") + 24, "I", 2**32 - 1)
    result = victim.warned("resolve -[Dog bark]", "corrupt", victim.cls("Dog") + 16)
    assert result["winner"]["owner"] == "Dog(Tricks)"


def test_a_count_within_the_limits_but_wrong_is_given_up_quickly(victim):
    own = victim.get(victim.ro("Cat") + 32)
    moved = victim.place(struct.pack("<II", 27, 2**18) + victim.memory.read(own + 8, 24))
    victim.put(victim.ro("Cat") + 32, "Q", moved)
    result = victim.warned("methods Cat -i --stats", "read-failed", moved + 32)
    assert list(lists(result).values()) == [{"purr"}]
    assert result["reads"] < 100


def test_unmapped_class_data(victim):
    victim.put(victim.cls("Cat") + 32, "Q", UNMAPPED)
    found = names(victim.warned("classes", "read-failed", UNMAPPED)["classes"])
    assert found & CLASSES >= CLASSES - {"Cat", "Puppy"}
    assert "Cat" not in found


def test_unmapped_name_and_superclass(victim):
    victim.put(victim.ro("Cat") + 24, "Q", UNMAPPED)
    assert len(victim.warned("classes", "read-failed", UNMAPPED)["classes"]) == len(
        Victim().objc("classes")["classes"]
    )
    victim.put(victim.cls("Dog") + 8, "Q", UNMAPPED)
    assert "Dog" in lists(victim.warned("methods Dog -i --inherited", "read-failed", UNMAPPED))


@pytest.mark.parametrize(
    ("field", "size", "key", "first"),
    [(40, 16, "protocols", "Pet"), (48, 40, "ivars", "_legs"), (64, 24, "properties", "name")],
)
def test_half_mapped_list(victim, field, size, key, first):
    pointer = victim.ro("Animal") + field
    moved = victim.place(victim.memory.read(victim.get(pointer), size))
    victim.put(pointer, "Q", moved)
    assert names(victim.warned("class Animal", "read-failed", moved + size)[key]) == {first}


def test_a_hole_in_the_middle_of_a_hash_table(victim):
    table = victim.symbol(ASSOCIATIONS)
    old = victim.memory.read(victim.get(table), 32 * victim.get(table + 16, "I"))
    buckets = victim.place(struct.pack("<4Q", 1, 0, 0, 0) * 512)
    victim.memory.write(buckets + 3 * PAGE, old)
    victim.put(table, "Q", buckets)
    victim.put(table + 16, "I", 512)
    del victim.memory.pages[buckets + PAGE]
    found = objects(victim.warned("assoc", "read-failed", buckets + PAGE))
    assert found == {victim.memory.printed["dog"]: 3, victim.memory.printed["cat"]: 1}


@pytest.mark.parametrize(("length", "kind"), [(100, "read-failed"), (70_000, "corrupt")])
def test_unterminated_selector(victim, length, kind):
    entry = victim.get(victim.ro("Dog") + 32) + 8
    lost = victim.memory.read(victim.get(entry), 32).partition(b"\0")[0].decode()
    name = victim.place(b"x" * length)
    victim.put(entry, "Q", name)
    result = victim.warned("methods Dog -i", kind, name if kind == "corrupt" else name + length)
    assert lists(result)["Dog"] == {"bark", "fetch", "pose"} - {lost}


def rename_everything(victim, name):
    """Animal and Cat, a method, an ivar, a property, a protocol and a string in a heap object."""
    text, animal = victim.place(name + b"\0"), victim.ro("Animal")
    for pointer in (
        animal + 24,
        victim.ro("Cat") + 24,
        victim.get(animal + 32) + 8,
        victim.get(animal + 48) + 16,
        victim.get(animal + 48) + 24,
        victim.get(animal + 64) + 8,
        victim.get(victim.get(animal + 40) + 8) + 8,
    ):
        victim.put(pointer, "Q", text)
    for at, page in list(victim.memory.pages.items()):
        for old in (b"a name too long", b"Tricks\0", b"constant\0"):
            if old in page:
                victim.memory.write(at + page.index(old), name[: len(old) - 1])


def test_names_that_are_not_utf8(victim):
    rename_everything(victim, b"Caf\xe9\xff")
    assert "Caf\\xe9\\xff" in names(victim.objc("classes")["classes"])
    for line in EVERY_COMMAND:
        victim.text(line).encode()  # Strict: a lone surrogate would raise.
        json.dumps(victim.objc(line), ensure_ascii=False).encode()


HOSTILE = '\x1b[2J\r\n\x07\x9b\u202e"]}<b>&\\N'
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


def test_terminal_escapes_in_names(victim):
    rename_everything(victim, HOSTILE.encode())
    assert HOSTILE in names(victim.objc("classes")["classes"])
    assert "\\x1b[2J\\r\\n" in victim.text("classes")
    for line in (*EVERY_COMMAND, "class Dgo", "class Animol"):
        for flags in ("", " --json"):
            assert not CONTROLS.search(victim.attempt(line + flags).text), line + flags


@pytest.mark.parametrize("line", ["class Dog", "assoc", "explain [(id)fake name]"])
def test_terminal_escapes_and_markup_in_pictures(victim, line):
    rename_everything(victim, HOSTILE.encode())
    source = victim.text(f"{line} --dot")
    assert not CONTROLS.search(source)
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=source, text=True, capture_output=True, check=True
    )
    assert drawn.stderr == ""
    assert "&lt;b&gt;&amp;" in drawn.stdout


def test_an_insertion_caught_halfway_with_its_lock_held(victim):
    table, lock = victim.symbol(ASSOCIATIONS), victim.symbol("AssociationsManagerLock")
    victim.put(lock, "I", 0x103)
    victim.put(table + 8, "I", victim.get(table + 8, "I") + 1)
    victim.warned("assoc", "caution", lock)
    assert len(objects(victim.warned("assoc", "corrupt", table))) == 2


@pytest.mark.parametrize("line", ["methods Dog", "cache Dog", "categories", "audit", "doctor"])
def test_the_runtime_lock_is_held(victim, line):
    victim.put(victim.symbol("runtimeLock"), "I", 0x103)
    assert len(victim.warned(line, "caution", victim.symbol("runtimeLock"))["warnings"]) == 1


@pytest.mark.parametrize("line", EVERY_COMMAND)
def test_memory_that_vanishes_at_any_read_is_never_passed_over_in_silence(victim, line):
    whole = victim.objc(line)
    reads = victim.objc(f"{line} --stats")["reads"]
    read, left = victim.memory.read, 0

    def dying(address, size):
        nonlocal left
        left -= size >= PAGE  # The smaller reads are the recording's own.
        return read(address, size) if left >= 0 else b""

    victim.memory.read = dying
    for allowed in range(reads):
        left = allowed
        outcome = victim.attempt(f"{line} --json")
        if not outcome.failed and (result := json.loads(outcome.text)) != whole:
            assert any(warning["address"] for warning in result["warnings"]), allowed
