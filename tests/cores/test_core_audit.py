"""audit on Mach-O cores."""

from __future__ import annotations

from cores.core_setups import MISTAKES, PUZZLE
from support.catalogue import CATEGORIES_IN_SIBLINGS, CHANGING_BIG_METHODS, load
from support.matrix import by
from support.programs import image


def findings(viewer):
    keys = ("kind", "class", "side", "selector")
    return {tuple(each[key] for key in keys): each for each in viewer.objc("audit")["findings"]}


def test_a_clean_program_has_no_finding(viewer):
    for spec, label in ((PUZZLE, "doSomething"), (load(), "main"), (CHANGING_BIG_METHODS, "start")):
        viewer.open(spec, label)
        assert findings(viewer) == {}


def test_colliding_categories(viewer):
    printed = viewer.open(CATEGORIES_IN_SIBLINGS, "used").before
    assert {key: each["owners"] for key, each in findings(viewer).items()} == {
        ("shadowed", "Foo", side, "who"): printed.values(f"{side}-order")[0].split()
        for side in ("instance", "class")
    }


def test_an_exchange(viewer):
    viewer.open(CHANGING_BIG_METHODS, "exchanged")
    assert findings(viewer).keys() == {
        ("swizzled", "Base", "instance", selector) for selector in ("one", "two")
    }


def test_a_replaced_initialize(viewer):
    printed = viewer.open(image("initialize", "categories"), "done").before
    finding = findings(viewer)["initialize-replaced", "Base", "class", "initialize"]
    assert finding["owners"] == [printed.values("initialize")[0].split()[0], "Base(Y)", "Base"]


def test_an_assigned_value_that_was_freed(viewer):
    spec = image("associations", "policies")
    viewer.open(spec, "all set")
    assert findings(viewer) == {}
    printed = viewer.open(spec, "dangling").before
    (finding,) = findings(viewer).values()
    assert finding["kind"] == "dangling-association"
    assert finding["association"]["value"] == printed.values("association")[0].split()[-1]


def test_a_hidden_method_a_duplicate_class_and_a_cycle(viewer):
    printed = viewer.open(MISTAKES, "cycle").before
    assert printed.values("sound") == ["-[Dog(Loud) sound]"]
    found = viewer.objc("audit")["findings"]
    kinds = by(found, "kind")
    assert len(found) == 3
    assert kinds["hides-inherited"]["owners"] == ["Dog(Loud)", "Animal"]
    assert sorted(kinds["duplicate-class"]["images"]) == ["libOther.dylib", "main"]
    (edge,) = kinds["association-cycle"]["edges"]
    assert [edge["holder"], edge["held"]] == printed.values("dog") * 2
