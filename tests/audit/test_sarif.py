"""SARIF against its schema, and against the rules of GitHub's code scanning."""

import json
import subprocess

import jsonschema
import pytest

from audit.reports import ALICE, BOB, with_library
from files import forms
from support.programs import BUILD
from support.session import OBJCSCOPE

pytestmark = pytest.mark.xdist_group("reports")


def checked(text):
    """The results, once the log is known to be one that code scanning takes."""
    path = BUILD / "sarif" / "sarif-schema.json"
    assert path.exists(), "scripts/test installs the schema"
    schema = json.loads(path.read_text(encoding="utf-8"))
    assert "Version 2.1.0" in schema["title"]
    formats = jsonschema.FormatChecker(["uri", "uri-reference"])
    log = json.loads(text)
    jsonschema.Draft4Validator(schema, format_checker=formats).validate(log)
    (run,) = log["runs"]
    rules = {each["id"]: each for each in run["tool"]["driver"]["rules"]}
    for each in run["results"]:
        rule = rules[each["ruleId"]]
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
        assert each["locations"][0]["physicalLocation"]["region"]["startLine"] >= 1
    assert len(set(keys(run["results"]))) == len(run["results"]) > 0
    return run["results"]


def keys(results):
    """What code scanning matches an alert by."""
    return sorted(
        (
            each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
            each["partialFingerprints"]["primaryLocationLineHash"],
            each["ruleId"],
        )
        for each in results
    )


def of_files(folder, *paths):
    command = [OBJCSCOPE, "audit", "--format", "sarif", "--file", *paths]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return keys(checked(done.stdout))


def test_the_path_is_from_the_repositorys_root_wherever_that_is(tmp_path):
    files = {".git/HEAD": b"", **forms.under("ios/out/My App.app", forms.app_files())}
    one, other = (forms.lay_out(tmp_path / name, files) for name in ("one", "other"))
    first = of_files(one, one / "ios/out/My App.app")
    assert [uri for uri, _, _ in first] == ["ios/out/My%20App.app"]
    assert of_files(other / "ios", "out/My App.app/") == first
    assert of_files(other, one / "ios/out/My App.app")[0][0] == "My%20App.app"


def test_a_library_that_is_there_twice_stays_one_alert_as_it_grows(tmp_path):
    assert of_files(tmp_path, *with_library()) == of_files(tmp_path, *with_library("-DNEWER"))


def test_two_runs_with_other_data_have_the_same_alerts(on_secrets, tmp_path):
    def alerts(user):
        on_secrets(*user).text(f"audit --heap --format sarif --output {tmp_path}/audit.sarif")
        return keys(checked((tmp_path / "audit.sarif").read_text()))

    assert alerts(ALICE) == alerts(BOB)
