"""The audit's checks of protocols, properties and overrides: live, from a core and from files."""

import json
import subprocess

import pytest

from support.programs import Variant, build, image
from support.session import OBJCSCOPE

_KIT = image("contracts", "Kit", name="libKit.so")
BROKEN = image("contracts", "broken", links=[_KIT])
SOUND = image("contracts", "sound", links=[_KIT])
MACHO = Variant(arch="x86_64", format="macho")

#: Each finding's method and kind, and the method that the program's callers send.
PLANTED = {
    "-[List table:didSelectRowAtIndexpath:]": ("near-miss", "table:didSelectRowAtIndexPath:"),
    "-[Feed table:canEidtRow:]": ("near-miss", "table:canEditRow:"),
    "-[List table:heightForRow:]": ("signature-mismatch", "table:heightForRow:"),
    "-[Feed selectedRowInTable:]": ("signature-mismatch", "selectedRowInTable:"),
    "-[Panel badge]": ("signature-mismatch", "badge"),
    "-[Panel fadeTo:]": ("signature-mismatch", "fadeTo:"),
    "-[List offset]": ("missing-required", "offset"),
    "+[List reuseIdentifier]": ("missing-required", "reuseIdentifier"),
    "-[Window copyWithZone:]": ("missing-required", "copyWithZone:"),
    "-[Circle offset]": ("missing-required", "offset"),
    "-[Window setTag:]": ("missing-accessor", "setTag:"),
    "+[Window front]": ("missing-accessor", "front"),
}
DYNAMIC = {"-[Panel theme]": ("missing-accessor", "theme")}


def objcscope(*words):
    return subprocess.run([OBJCSCOPE, *words], capture_output=True, text=True, check=False)


def audit(*words):
    return json.loads(objcscope("audit", "--json", *words).stdout)


def method(finding, selector):
    return f"{'+' if finding['side'] == 'class' else '-'}[{finding['class']} {selector}]"


def found(result):
    assert result["complete"]
    findings = result["findings"]
    named = {method(f, f["selector"]): (f["kind"], f["contract"]["selector"]) for f in findings}
    assert len(named) == len(findings)
    return named


def printed(output, word):
    return {line[:-2]: line.endswith("1") for line in output.values(word)}


def check_what_protocol_says(session, answers):
    for cls in ("List", "Feed"):
        methods = session.objc(f"protocol TableDelegate {cls}")["methods"]
        ours = {
            method({**each, "class": cls}, each["selector"]): each["implemented"]
            for each in methods
            if each["protocol"] != "NSObject"
        }
        assert ours == {name: has for name, has in answers.items() if f"[{cls} " in name}
        near = {f"-[{cls} {each['near']}]": each["selector"] for each in methods if each["near"]}
        assert near == {
            name: sent
            for name, (kind, sent) in PLANTED.items()
            if kind == "near-miss" and cls in name
        }
    text = " ".join(session.text("protocol <TableDelegate> List").split())
    assert text.startswith("List adopts <TableDelegate>, but lacks 2 required methods, misspells 1")


def check_what_resolve_says(session, answers):
    for name, role, words in (
        ("-[Window setTag:]", "setter of the property tag", "no accessors for a category's"),
        ("+[Window front]", "getter of the property front", "declared in Window(Tagging)"),
        ("-[Panel theme]", "getter of the property theme", "It is @dynamic"),
        ("+[Window setFront:]", "setter of the property front", "as readonly"),
    ):
        assert not answers[name]
        text = session.text(f"resolve {name}")
        assert role in text.splitlines()[0] and words in " ".join(text.split())


def test_each_finding_is_a_method_that_the_program_lacks_or_garbles(setup):
    with setup.debug(BROKEN) as session:
        session.run_to("done")
        result = session.objc("audit")
        assert found(result) == {**PLANTED, **DYNAMIC}
        answers, garbled = printed(session.output, "answers"), printed(session.output, "garbled")
        for each in result["findings"]:
            sent = method(each, each["contract"]["selector"])
            assert garbled[sent] if each["kind"] == "signature-mismatch" else not answers[sent]
        text = " ".join(session.text("audit").split())
        assert "returns float, where <TableDelegate> returns double" in text
        assert "takes long as argument 1, where the method that it overrides in Window(P" in text
        assert "Window(Tagging) declares the property tag, and nothing implements its set" in text
        for line in session.text("audit").splitlines():
            assert "see: objc " not in line or session.text(line.partition("see: objc ")[2])

        check_what_protocol_says(session, answers)
        check_what_resolve_says(session, answers)


def test_sound_code_has_no_finding(setup):
    with setup.debug(SOUND) as session:
        session.run_to("done")
        assert found(session.objc("audit")) == {}


@pytest.mark.parametrize(("spec", "expected"), [(BROKEN, PLANTED), (SOUND, {})], ids=["bad", "ok"])
def test_files_and_a_core(spec, expected, tmp_path):
    program = build(spec, MACHO)
    assert found(audit("--file", program.path.parent)) == expected
    program.run(cores=tmp_path)
    (core,) = tmp_path.iterdir()
    assert found(audit("--core", core)) == ({**expected, **DYNAMIC} if expected else {})


def test_what_a_library_that_is_not_given_may_have_is_counted_and_not_reported(tmp_path):
    lone = tmp_path / "main"
    lone.write_bytes(build(SOUND, MACHO).path.read_bytes())
    result = audit("--file", lone)
    assert (found(result), result["methods_out_of_sight"]) == ({}, 4)
    assert "4 methods that a protocol" in objcscope("audit", "--file", lone).stdout


def test_what_one_class_lacks_of_one_protocol_is_one_entry():
    program = build(image("contracts", "partial", links=[_KIT]), MACHO)
    lacking = [name for name, has in printed(program.run(), "answers").items() if not has]
    assert sorted(found(audit("--file", program.path.parent))) == sorted(lacking)
    text = objcscope("audit", "--file", program.path.parent).stdout
    assert len(lacking) == 3 and text.count("missing-required") == 1
    assert all(name.split()[1].rstrip("]") in text for name in lacking)


def test_an_older_baseline_does_not_accept_these_kinds(tmp_path):
    folder, baseline = build(BROKEN, MACHO).path.parent, tmp_path / "accepted.json"
    report = audit("--file", folder)
    kinds = {kind for kind, _ in PLANTED.values()}
    for saved, status in (
        (report, 0),
        ({**report, "findings": report["findings"][1:]}, 1),
        ({**report, "findings": [], "kinds": sorted(set(report["kinds"]) - kinds)}, 1),
        ({"schema": 1, "findings": []}, 1),
    ):
        baseline.write_text(json.dumps(saved))
        done = objcscope("audit", "--file", folder, "--baseline", baseline, "--format", "sarif")
        assert done.returncode == status
    assert {each["ruleId"] for each in json.loads(done.stdout)["runs"][0]["results"]} == kinds
