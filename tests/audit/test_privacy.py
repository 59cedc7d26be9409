"""What people commit has none of the app's data, and none of the user's folders."""

import json
import subprocess

import pytest

from audit.reports import ALICE, secrets_core
from files import forms
from objcscope.storage import privacy
from support.matrix import column
from support.session import OBJCSCOPE

pytestmark = pytest.mark.xdist_group("reports")
FORMS = ["audit", "audit --json", "audit --format sarif", "audit --format xcode", "snapshot"]


def test_no_planted_secret_is_saved(on_secrets, tmp_path):
    session = on_secrets(*ALICE)
    # A tagged pointer spells its string or its number.
    words = secrets_core(*ALICE).before.values("words")[0].split()
    planted = [*ALICE, "example.com", "token", *(word[2:] for word in words)]
    seen = json.dumps([session.objc(each) for each in ("assoc", "leaks", "classes")])
    assert [each for each in planted if each not in seen] == []
    for form in FORMS:
        session.text(f"{form.replace('audit', 'audit --heap')} --output {tmp_path}/saved")
        saved = (tmp_path / "saved").read_text()
        assert [each for each in planted if each in saved] == [], form
        assert "Migration_20240101" in saved and privacy.NAMED_AT_RUN_TIME in saved
        assert privacy.WITHHELD not in saved


def test_what_is_in_the_source_is_still_shown(on_secrets):
    text = " ".join(on_secrets(*ALICE).text("audit --heap").split())
    for words in ('@"written in the source"', "_step_20240102", "under a string made at run time"):
        assert words in text


@pytest.mark.parametrize("form", FORMS)
def test_no_absolute_path_is_saved(form, tmp_path):
    folder = tmp_path / "Smith, Alice: her Mac"
    files = forms.app_files(**{"Frameworks/Empty.framework/Empty": b""})
    app = forms.lay_out(folder / "My App.app", files)
    twins = [forms.lay_out(folder / each, {"libTwin.a": twin()}) / "libTwin.a" for each in "xy"]
    words = [*form.split(), "--file", app, *twins, "--output", tmp_path / "saved"]
    subprocess.run([OBJCSCOPE, *words], capture_output=True, check=False)
    saved = " ".join((tmp_path / "saved").read_text().split())
    assert "My App.app/Frameworks/Empty.framework/Empty" in saved and "x/libTwin.a" in saved
    assert [each for each in ("Alice", "her Mac", tmp_path.name, "/tmp") if each in saved] == []


def twin():
    return forms.static("libTwin.a", forms.category("Twin"))


@pytest.mark.parametrize(
    ("sentence", "kept"),
    [
        ("cannot read /Users/a b/My.app/Kit: it is empty", "cannot read Kit: it is empty"),
        ("left out /a/b, /c d/e (/f/g)", "left out b, e (g)"),
        (
            "Kit links @rpath/A.framework/A and/or ../B",
            "Kit links @rpath/A.framework/A and/or ../B",
        ),
        ("a bob@example.com at https://x/y?z", "a <withheld> at <withheld>"),
    ],
)
def test_a_warning_from_a_process_loses_its_folders(sentence, kept):
    result = {"findings": [], "warnings": [{"kind": "caution", "message": sentence}]}
    privacy.Scrubber().result(result, "AuditResult")
    assert column(result["warnings"], "message") == [kept]


def test_names_that_libraries_make_are_kept_and_data_is_not():
    kept = ["NSKVONotifying_Cell", "Cell_Aspects_", "RLM:Managed 3 Cell", "App.Box<Swift.Int?>"]
    kept += ["aspects__layout:", "ISO8601Cell", "_TtGC3App3BoxSi_"]
    assert list(map(privacy.run_time_name, kept)) == kept
    data = ["Cell_a@b.c", "Cell_/var/x", "Cell_sk_live_4242", "Cell15551234", "k_a8Zq3Lm9x"]
    assert set(map(privacy.run_time_name, data)) == {privacy.NAMED_AT_RUN_TIME}


def test_every_string_of_those_results_is_accounted_for():
    """A field that fails here is withheld from users until privacy.FIELDS says what it holds."""
    strings, waiting = {}, ["AuditResult", "SnapshotResult"]
    while waiting:
        struct = waiting.pop()
        members = privacy.members(struct)
        strings[struct] = {key for key, each in members.items() if each == "str"}
        waiting += {*members.values()} - {"str", *strings}
    listed = {struct: set(fields) for struct, fields in privacy.FIELDS.items()}
    assert {struct: keys for struct, keys in strings.items() if keys} == listed


def test_a_string_that_nobody_has_accounted_for_is_withheld(monkeypatch):
    monkeypatch.delitem(privacy.FIELDS["AuditResult"], "unseen_classes")
    result = {"unseen_classes": ["secret"]}
    privacy.Scrubber().result(result, "AuditResult")
    assert result == {"unseen_classes": [privacy.WITHHELD]}
