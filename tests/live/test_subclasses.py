"""The tree of subclasses, and why a class is realized."""

import subprocess

import pytest

from objcscope.api import Scope
from support.debuggers import debug
from support.macho_cores import as_macho
from support.programs import Variant, build, image
from support.session import OBJCSCOPE

FAMILY = image("subclasses")
AT_LAUNCH = {
    "Circle": [("load", None)],
    "Shape": [("subclass", "Circle")],
    "Extended": [("category-load", "Extended(Setup)")],
    "Eager": [("non-lazy", None)],
    "Idle": [],
}
TREE = ["Shape", "├ Round", "│ ├ Circle", "│ │ └ Dot", "│ └ Oval", "└ Square"]


def causes(result):
    return [(each["cause"], each["owner"]) for each in result["realized_because"]]


def superclasses(result):
    return {each["name"]: each["superclass"] for each in result["tree"][1:]}


def test_in_a_process():
    with debug(build(FAMILY), "gdb") as session:
        session.run_to("some")
        later = {
            "Parent": [("subclass", "Sought")],
            "Sought": [("looked-up", None)],
            "Messaged": [("used", None)],
            "Patched": [("method-added", None)],
            "Dot": [("made-at-run-time", None)],
        }
        for name, expected in {**AT_LAUNCH, **later}.items():
            result = session.objc(f"class {name}")
            assert causes(result) == expected, name
            for each in result["realized_because"]:
                assert (each["certain"], each["at_load"]) == (name != "Sought", name in AT_LAUNCH)
        assert "no certain reason" in session.text("class Sought")

        everything = session.objc("classes NSObject --subclasses")
        assert not next(each for each in everything["tree"] if each["name"] == "Oval")["realized"]
        lines = session.text("classes --subclasses Shape").splitlines()[2:]
        assert [each[2:].partition("0x")[0].rstrip() for each in lines] == TREE
        assert "no subclass" in session.text("classes Idle --subclasses")
        assert "one class" in session.error("classes 'S*' --subclasses")

        session.run_to("each")
        assert causes(session.objc("class Idle")) == [("looked-up", None)]

        session.run_to("all")
        printed = dict(map(str.split, session.output.values("inherits")))
        ours = superclasses(everything)
        assert ours == {
            name: printed[name] for name in printed if printed[name] in {*ours, "NSObject"}
        }
        assert causes(session.objc("class Idle")) == [("all-classes", None)]


def test_in_files():
    path = build(FAMILY, as_macho(Variant(arch="x86_64"))).path
    scope = Scope.from_files(path)
    assert {name: causes(scope.class_(name)) for name in AT_LAUNCH} == AT_LAUNCH
    below = {"Round": "Shape", "Circle": "Round", "Oval": "Round", "Square": "Shape"}
    assert superclasses(scope.classes(subclasses_of="Shape")) == below
    # The superclass need not be in the files, and a pattern keeps the way down to what matches.
    narrowed = superclasses(scope.classes("Ov*", subclasses_of="NSObject"))
    assert narrowed == {"Shape": "NSObject", "Round": "Shape", "Oval": "Round"}
    words = ["classes", "NSObject", "--subclasses", "--file", path]
    lines = subprocess.check_output([OBJCSCOPE, *words], text=True).splitlines()
    assert (
        lines[0].startswith("Incomplete: NSObject is not in these files") and "  NSObject" in lines
    )


@pytest.mark.parametrize("release", ["951.1", "973.1"])
def test_an_unregistered_root_is_listed_without_local_symbols(release):
    program = build(image("later_systems", "new_root"), Variant(release, local_symbols=False))
    with debug(program, "gdb") as session:
        session.run_to("made")
        listed = session.objc("classes")
        made = [each["name"] for each in listed["classes"] if each["made_at_run_time"]]
        assert (made, listed["complete"]) == (session.output.values("made"), True)
