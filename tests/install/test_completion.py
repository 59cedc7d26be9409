"""What Tab offers."""

import json
import re

import pytest

_ASK = {
    "lldb": "script import json; found = lldb.SBStringList(); "
    "_ = lldb.debugger.GetCommandInterpreter().HandleCompletion({0!r}, len({0!r}), 0, -1, found); "
    "print('offers', json.dumps(list(found)[1:]))",
    "gdb": "python import json; lines = gdb.execute('complete ' + {0!r}, to_string=True); "
    "print('offers', json.dumps([line.split()[-1] for line in lines.splitlines()]))",
}
EVERYWHERE = {
    "objc me": ["methods"],
    "objcscope cla": ["class", "classes"],
    "objc object perso": ["person"],
    "objc methods Nothing": [],
    "objc audit Per": [],
}
WITH_COMPLETERS = {
    "objc methods Person --in": ["--inherited", "--instance"],
    "objc class --d": ["--dot"],
    "objc methods Per": ["Person"],
    "objc methods -s run -i Per": ["Person"],
    "objc methods -s Per": [],
    "objc classes NSObj": ["NSObject"],
}
GDB_ONLY = {
    "objc resolve -[Per": ["-[Person"],
    "objc resolve -[Person ru": ["run]"],
    "objc resolve +[Person ne": ["new]"],
    "objc resolve -[Nothing r": [],
}


def offers(user, debugger, lines, program=None):
    questions = [_ASK[debugger].format(line) for line in lines]
    text = user.debug(debugger, *questions, stopped_in=program, launcher=True)
    answers = re.findall(r"^offers (.*)", text, re.MULTILINE)
    assert len(answers) == len(lines) and "Error" not in text, text
    # The C library's personality() is in scope for GDB.
    return {
        line: sorted(set(json.loads(answer)) - {"personality"})
        for line, answer in zip(lines, answers)
    }


def test_gdb(user, program):
    expected = {**EVERYWHERE, **WITH_COMPLETERS, **GDB_ONLY}
    assert offers(user, "gdb", expected, program) == expected


def test_lldb_offers_what_its_version_allows(user, program):
    major = int(re.search(r"version (\d+)", user.objcscope("lldb", "--version").stdout)[1])
    more = {line: names if major >= 20 else [] for line, names in WITH_COMPLETERS.items()}
    expected = {**EVERYWHERE, **more}
    assert offers(user, "lldb", expected, program) == expected


@pytest.mark.parametrize("debugger", ["lldb", "gdb"])
def test_with_no_process_there_are_no_classes_and_no_complaint(user, debugger):
    expected = {"objc methods Per": [], "objc res": ["resolve"]}
    assert offers(user, debugger, expected) == expected


def test_lines_mean_the_same_where_lldb_parses_them(user, program):
    lines = [
        "objc methods Person -i -s 'r*'",
        "objc methods --selector r* --instance 'Person'",
        "objc methods \u201cPerson\u201d \u2014instance -s \u2018r*\u2019",
    ]
    text = user.debug("lldb", *lines, stopped_in=program, launcher=True)
    assert text.count("wins over Person(Test), Person") == len(lines), text
    assert "-eat" not in text
