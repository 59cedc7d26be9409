"""What --file predicts from a program's Mach-O files is what the running program has at main."""

from __future__ import annotations

import functools
import json
import re
import shlex

import pytest

from cores.core_setups import APPLE_SILICON, INTEL, MISTAKES, objcscope
from support.catalogue import CATEGORIES_IN_SIBLINGS, CATEGORIES_OPENED, LOAD_IN_LIBRARY, load
from support.debuggers import debug
from support.macho_cores import file_arguments, launch_files
from support.programs import build, image

# A program, a class of it, and a send.
CASES = {
    "categories": (CATEGORIES_OPENED, "Foo", "-[Foo who]"),
    "siblings": (CATEGORIES_IN_SIBLINGS, "Foo", "+[Foo who]"),
    "load": (load(), "Leaf", "+[Mid load]"),
    "load in a library": (LOAD_IN_LIBRARY, "Mid", "+[Mid load]"),
    "initialize": (image("initialize", "categories"), "Base", "+[Mid initialize]"),
    "mistakes": (MISTAKES, "Dog", "-[Dog sound]"),
}


def pick(row, keys):
    return {key: row[key] for key in keys.split()}


def own(rows, keys):
    return [pick(row, keys) for row in rows if row["image"] != "libobjc"]


def answers(ask, name, send):
    """All but what only a process has: addresses, states, and methods sorted by address."""

    def query(line):
        # A library has the same name in either format.
        return json.loads(re.sub(r"(\.A)?\.(so|dylib)\b", "", json.dumps(ask(line))))

    lists = own(query("methods --all")["lists"], "class side owner image methods")
    for each in lists:
        methods = (pick(method, "selector symbol shadowed") for method in each["methods"])
        each["methods"] = sorted(methods, key=str)
    categories = own(
        query("categories")["categories"],
        "owner image instance_methods class_methods properties protocols",
    )
    for each in categories:
        each["instance_methods"].sort()
        each["class_methods"].sort()
    cls = query(f"class {name}")
    audit = query("audit")["findings"]
    for each in audit:
        if each["kind"] == "duplicate-class":  # A prediction does not say which the name finds.
            each["images"].sort()
    return {
        "classes": sorted(own(query("classes")["classes"], "name image"), key=str),
        "class": pick(cls, "name superclass image ivars"),
        "properties": [pick(each, "name attributes owner") for each in cls["properties"]],
        "protocols": [pick(each, "name owner") for each in cls["protocols"]],
        "methods": sorted(lists, key=lambda each: (each["class"], each["side"])),
        "categories": categories,
        "resolve": pick(query(f"resolve {send}")["winner"], "owner symbol image types"),
        "load": own(query("load")["order"], "owner image reason"),
        "audit": [pick(each, "kind class side selector owners images severity") for each in audit],
    }


@functools.cache
def predicted(case, variant):
    spec, name, send = CASES[case]
    # As on a Mac, where libobjc is in the shared cache and has no file.
    *files, _ = launch_files(spec, variant)

    def ask(line):
        output = objcscope(*shlex.split(line), "--json", *file_arguments(files))
        assert output.status in (0, 1), output
        result = json.loads(output.stdout)
        assert result["prediction"]
        return result

    prediction = answers(ask, name, send)
    assert prediction["classes"] and prediction["methods"] and prediction["categories"]
    return prediction


@pytest.mark.parametrize("variant", [INTEL, APPLE_SILICON], ids=str)
@pytest.mark.parametrize("case", CASES)
def test_the_same_files_in_a_core(make_viewer, case, variant):
    spec, name, send = CASES[case]
    viewer = make_viewer(variant, "plugin", True)
    viewer.open(spec, "main")
    assert predicted(case, variant) == answers(viewer.objc, name, send)


@pytest.mark.parametrize("case", CASES)
def test_the_same_sources_as_a_live_elf_process(case):
    spec, name, send = CASES[case]
    with debug(build(spec, INTEL), "plugin") as session:
        session.run_to("main")
        assert predicted(case, INTEL) == answers(session.objc, name, send)
