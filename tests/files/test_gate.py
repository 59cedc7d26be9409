"""The audit as a gate in CI: what it prints for machines, and when it refuses to pass."""

import json
import re
import struct
import subprocess

import pytest

from objcscope.commands.run import present
from objcscope.commands.table import COMMANDS
from support.catalogue import categories
from support.macho_cores import as_macho
from support.matrix import column
from support.programs import Variant, build, image
from support.session import OBJCSCOPE


def objcscope(*words, **streams):
    streams = streams or {"stdout": subprocess.PIPE}
    return subprocess.run(
        [OBJCSCOPE, *words], stderr=subprocess.PIPE, text=True, check=False, **streams
    )


def macho(spec):
    return build(spec, as_macho(Variant(arch="x86_64"))).path


@pytest.fixture
def unreadable(tmp_path):
    """A clean program, one of whose method lists has a flag that no release defines."""
    clean = macho(image("audit", "clean"))
    listing = objcscope("methods", "Base", "-i", "--json", "--file", clean).stdout
    offset = int(json.loads(listing)["lists"][0]["address"], 16) & 0xFFFFFF
    data = bytearray(clean.read_bytes())
    assert struct.unpack_from("<H", data, offset)[0] in (12, 24)  # The size of an entry.
    data[offset + 3] |= 0x08
    (tmp_path / "main").write_bytes(data)
    assert objcscope("audit", "--file", clean).returncode == 0
    return tmp_path / "main"


def test_an_audit_that_could_not_look_says_so_first_and_exits_2(unreadable):
    done = objcscope("audit", "--file", unreadable)
    assert (done.returncode, done.stdout.startswith("Incomplete")) == (2, True)
    done = objcscope("audit", "--file", unreadable, "--json")
    assert (done.returncode, json.loads(done.stdout)["complete"]) == (2, False)
    done = objcscope("audit", "--file", unreadable, "--format", "xcode")
    assert (done.returncode, done.stdout.startswith("error: ")) == (2, True)
    sarif = json.loads(objcscope("audit", "--file", unreadable, "--format", "sarif").stdout)
    assert sarif["runs"][0]["invocations"][0]["executionSuccessful"] is False
    done = objcscope("audit", "--file", unreadable, "--allow-incomplete")
    assert (done.returncode, done.stdout.startswith("Incomplete")) == (0, True)


def test_sarif_and_xcode_list_every_finding():
    path = macho(categories())
    findings = json.loads(objcscope("audit", "--json", "--file", path).stdout)["findings"]
    done = objcscope("audit", "--format", "xcode", "--file", path)
    kinds = re.findall(r"^warning: .* \[([a-z-]+)\]$", done.stdout, re.MULTILINE)
    assert done.returncode == 1 and kinds == column(findings, "kind") != []
    assert all(re.match("(warning|note): ", line) for line in done.stdout.splitlines())

    (run,) = json.loads(objcscope("audit", "--format", "sarif", "--file", path).stdout)["runs"]
    assert column(run["results"], "ruleId") == kinds
    assert set(kinds) <= set(column(run["tool"]["driver"]["rules"], "id"))
    assert "sarif or xcode" in objcscope("audit", "--format", "xml", "--file", path).stderr


def test_the_gate_fails_only_on_the_chosen_findings_and_lists_them_all():
    words = ("audit", "--json", "--file", macho(categories()))
    findings = json.loads(objcscope(*words).stdout)["findings"]
    assert "shadowed" in column(findings, "kind")
    assert "medium" in column(findings, "severity") and "high" not in column(findings, "severity")
    for flags, status in {
        "--fail-on high": 0,
        "--fail-on medium": 1,
        "--kind near-miss": 0,
        "--kind near-miss,shadowed": 1,
        "--kind shadowed --kind near-miss --fail-on high": 0,
    }.items():
        done = objcscope(*words, *flags.split())
        assert (done.returncode, json.loads(done.stdout)["findings"]) == (status, findings), flags


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("audit --fail-on grave", "high, medium, low"),
        ("audit --kind shadow", "no kind 'shadow'"),
        ("audit --kind retain-cycle", "files cannot show"),
        ("audit --absent", "no flag --absent"),
        ("class Absent", "Absent"),
    ],
)
def test_an_error_under_json_is_json(words, complaint):
    done = objcscope(*words.split(), "--json", "--file", macho(categories()))
    printed = json.loads(done.stdout)
    assert (done.returncode, printed["complete"]) == (2, False)
    assert printed["error"]["kind"] == "bad-input" and complaint in printed["error"]["message"]
    assert done.stderr == f"objcscope: {printed['error']['message']}\n"


def test_a_failed_write_is_one_line_and_exit_2():
    words = ("audit", "--file", macho(categories()))
    with open("/dev/full", "w") as full:
        failures = [objcscope(*words, stdout=full), objcscope(*words, "--output", "/dev/full")]
    for done in failures:
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)
        assert "No space left" in done.stderr


def test_a_superclass_out_of_sight_is_not_the_wrong_class():
    done = objcscope("resolve", "-[Screen finish]", "--file", macho(image("missing")))
    assert "It may be in NSObject" in done.stdout and "wrong class" not in done.stdout


def test_a_large_json_result_is_whole_and_can_be_interrupted():
    class Args:
        json, stats, output = True, True, None

    result = {"schema": 1, "lists": [{"n": n} for n in range(5000)], "class": None}
    assert present(COMMANDS["methods"], Args, result, False) == json.dumps(result) + "\n"
    polls = []
    with pytest.raises(KeyboardInterrupt):
        present(COMMANDS["methods"], Args, result, False, lambda: polls.append(1) or len(polls) > 3)


def test_a_character_that_xml_forbids_does_not_break_a_picture(tmp_path):
    data = macho(image("missing")).read_bytes().replace(b"\0Loader\0", "\0Lo\ufffer\0".encode())
    (tmp_path / "main").write_bytes(data)
    listed = objcscope("classes", "Lo*", "--json", "--file", tmp_path / "main").stdout
    (cls,) = json.loads(listed)["classes"]
    assert cls["name"] == "Lo\ufffer"
    dot = objcscope("class", cls["address"], "--dot", "--file", tmp_path / "main").stdout
    drawn = subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True, text=True, check=True)
    assert "Lo\\ufffer" in drawn.stdout
