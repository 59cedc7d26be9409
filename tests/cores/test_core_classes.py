"""doctor, classes, class, methods, categories, resolve and cache on Mach-O cores."""

from __future__ import annotations

from support.catalogue import CATEGORIES_IN_SIBLINGS, CATEGORIES_OPENED, CHANGING_BIG_METHODS
from support.matrix import by, column
from support.programs import image


def test_doctor_reads_the_release_from_the_load_command(viewer):
    viewer.open(CATEGORIES_OPENED, "used again", "late")
    doctor = viewer.objc("doctor")
    variant, runtime = viewer.variant, doctor["runtime"]
    assert (runtime["release"], runtime["source"]) == (variant.release, "source-version")
    assert (runtime["arch"], runtime["arm64e"]) == (variant.arch, variant.arm64e)
    assert runtime["platform"] == {"macos": "macos", "ios": "device"}[variant.platform]
    assert runtime["image"].endswith("/libobjc.A.dylib")
    assert [root["name"] for root in doctor["roots"] if root["source"] != "symbol"] == []
    assert doctor["ok"]
    assert ("C++ plugin" in doctor["tool"]) == (viewer.session.host == "plugin")


def test_a_class_is_realized_by_its_first_message(viewer):
    for label, realized in (("main", False), ("used", True)):
        viewer.open(CATEGORIES_OPENED, label, "late")
        classes = by(viewer.objc("classes")["classes"], "name")
        assert (classes["Foo"]["image"], classes["Foo"]["realized"]) == ("main", realized)
        assert classes["NSObject"]["image"] == "libobjc.A.dylib"
        categories = viewer.objc("categories Foo")["categories"]
        assert column(categories, "owner") == ["Foo(A)", "Foo(B)", "Foo(C)"]
        assert column(categories, "attached") == [realized] * 3


def test_class_lists_what_the_program_copies(viewer):
    printed = viewer.open(CATEGORIES_OPENED, "used again", "late").before
    foo = viewer.objc("class Foo")
    assert (foo["name"], foo["superclass"], foo["realized"]) == ("Foo", "NSObject", True)
    for key in ("properties", "protocols"):
        assert column(foo[key], "name") == printed.values(key)[-1].split()
        assert column(foo[key], "owner") == printed.values("instance-order")[-1].split()
    assert [(ivar["name"], ivar["offset"]) for ivar in foo["ivars"]] == [("_onlyFoo", 8)]


def check_who(viewer, printed, index):
    for side, sign in (("instance", "-"), ("class", "+")):
        lists = viewer.objc(f"methods Foo -{side[0]} -s who")["lists"]
        assert column(lists, "owner") == printed.values(f"{side}-order")[index].split()
        methods = [each["methods"][0] for each in lists]
        assert column(methods, "symbol") == [f"{sign}[{each['owner']} who]" for each in lists]
        assert column(methods, "shadowed") == [False] + [True] * (len(lists) - 1)
        winner = viewer.objc(f"resolve {sign}[Foo who]")["winner"]
        assert winner["owner"] == printed.values(f"{sign}who")[index]
        assert winner["imp"] == methods[0]["imp"]


def test_the_order_is_the_one_that_the_program_goes_on_to_see(viewer):
    for label in ("main", "opened"):
        check_who(viewer, viewer.open(CATEGORIES_OPENED, label, "late").after, 0)
    check_who(viewer, viewer.open(CATEGORIES_OPENED, "opened", "early").after, 0)


def test_categories_in_sibling_libraries(viewer):
    check_who(viewer, viewer.open(CATEGORIES_IN_SIBLINGS, "main").after, 0)
    check_who(viewer, viewer.open(CATEGORIES_IN_SIBLINGS, "used").before, 0)
    categories = viewer.objc("categories")["categories"]
    assert {each["owner"]: each["image"] for each in categories if not each["system"]} == {
        "Foo(A)": "libFoo.dylib",
        "Foo(B)": "libB.dylib",
        "Foo(C)": "libC.dylib",
    }


def test_resolve_follows_every_change_of_a_method(viewer):
    checked = 0
    for core in viewer.cores(CHANGING_BIG_METHODS):
        viewer.show(core)
        for line in core.after.stdout.split("checkpoint ")[1].splitlines():
            if line.startswith("runs "):
                _, name, selector, function = line.split(" ", 3)
                assert viewer.objc(f"resolve -[{name} {selector}]")["winner"]["symbol"] == function
                checked += 1
    assert checked == 9


def test_an_exchange_is_marked_in_either_list_format(viewer):
    viewer.open(CHANGING_BIG_METHODS, "exchanged")
    (base,) = viewer.objc("methods Base -i")["lists"]
    assert base["format"] == ("relative-selref" if viewer.variant.since("818.2") else "pointers")
    replaced = {method["selector"]: method["replaced"] for method in base["methods"]}
    assert replaced == {"one": True, "two": True, "three": False}


def cached(viewer, name):
    entries = viewer.objc(f"cache {name}")["entries"]
    return {entry["selector"]: entry["symbol"] for entry in entries if entry["side"] == "instance"}


def test_the_cache_holds_what_was_sent_until_a_method_is_added(viewer):
    viewer.open(CHANGING_BIG_METHODS, "start")
    assert cached(viewer, "Base") == {"one": "-[Base one]", "two": "-[Base two]"}
    assert cached(viewer, "Sub") == {"mine": "-[Sub mine]"}
    viewer.open(CHANGING_BIG_METHODS, "added")
    assert cached(viewer, "Base") == cached(viewer, "Sub") == {}


def test_the_core_of_an_unrecognized_selector(viewer):
    viewer.open(image("forwarding"), "abort")
    explained = viewer.objc("resolve -[Proxy nowhere]")
    assert explained["winner"] is None
    own = [each["selector"] for each in explained["fallbacks"] if each["owner"] == "Proxy"]
    assert own == ["resolveInstanceMethod:", "forwardingTargetForSelector:"]
    assert viewer.objc("resolve -[Proxy resolved]")["winner"]["owner"] == "runtime"
