"""`objc protocol`, against what the program's own runtime says."""

import dataclasses
import json
import subprocess

import pytest

from support.matrix import live
from support.programs import Variant, build, image
from support.session import OBJCSCOPE

ADOPTERS = image("contracts", "adopters", links=[image("contracts", "Kit", name="libKit.so")])
COMPILED = ["Scrolling", "TableDelegate", "_TtP4Shop9Shippable_", "_TtP4Shop7Payable_"]
MADE = ["Bridged", "Unused"]


def check(ask, output, names, without=()):
    for name in names:
        answer = ask(name)
        rows = {
            word: [line.split() for line in output.values(word)] for word in ("adopts", "declares")
        }
        adopters = [cls for protocol, cls in rows["adopts"] if protocol == name]
        assert sorted(answer["adopters"]) == sorted(set(adopters) - set(without))
        own = [
            [
                name,
                "-+"[m["side"] == "class"] + m["selector"],
                "required" if m["required"] else "optional",
            ]
            for m in answer["methods"]
            if m["protocol"] == name
        ]
        assert sorted(own) == sorted(row for row in rows["declares"] if row[0] == name) != []
        assert (answer["made_at_run_time"], answer["warnings"]) == (name in MADE, [])


def test_protocols_of_every_origin(setup):
    with setup.debug(ADOPTERS) as session:
        session.run_to("done")
        check(lambda name: session.objc(f"protocol {name}"), session.output, COMPILED + MADE)

        for spelling in ("Shop.Shippable", "Shippable", "id<Shippable>", "@protocol(Shippable)"):
            assert session.objc(f"protocol {spelling}")["name"] == "_TtP4Shop9Shippable_"
        text = session.text("protocol Shippable Cart")
        assert "+carrier is written as an instance method" in text and "_Tt" not in text
        inherited = session.objc("protocol Scrolling Grid")["adopted_by"]
        assert (inherited["class"], inherited["through"]) == ("TableController", "TableDelegate")
        assert session.objc("protocol Unused Cart")["conforms"] is False

        assert session.output.values("unregistered") == ["1"]
        for line, words in (
            ("Unregistered", "no protocol is named"),
            ("Payable", "Bank.Payable or Shop.Payable"),
            ("TableDelgate", "did you mean TableDelegate?"),
            ("Scrolling Grit", "did you mean Grid?"),
        ):
            succeeded, message = session.attempt(f"objc protocol {line}")
            assert not succeeded and words in " ".join(message.split())


@pytest.mark.parametrize("release", ["756.2", "951.1"])
def test_the_runtimes_table_is_found_without_local_symbols(release):
    variant = dataclasses.replace(Variant(release), local_symbols=False)
    with live("lldb", variant).debug(ADOPTERS) as session:
        session.run_to("done")
        check(lambda name: session.objc(f"protocol {name}"), session.output, MADE)


def test_files_and_a_core(tmp_path):
    program = build(ADOPTERS, Variant(arch="arm64", format="macho"))
    output = program.run(cores=tmp_path)
    (core,) = tmp_path.iterdir()

    def ask(*words):
        return json.loads(subprocess.check_output([OBJCSCOPE, "protocol", "--json", *words]))

    check(lambda name: ask(name, "--core", core), output, ["Scrolling", "Unused"])
    files = [program.path, program.path.with_name("libKit.dylib")]
    check(lambda name: ask(name, "--file", *files), output, COMPILED, ["Made"])

    # Without the library, nothing can be said of what Grid inherits.
    lone = tmp_path / "main"
    lone.write_bytes(program.path.read_bytes())
    answer = ask("Scrolling", "Grid", "--file", lone)
    assert (answer["conforms"], answer["unseen_superclass"]) == (None, "TableController")
    assert {each["implemented"] for each in answer["methods"]} == {None}
