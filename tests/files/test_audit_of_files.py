"""`objcscope audit --file`, on Mach-O files that lld links."""

import json
import re
import shutil
import subprocess

import pytest

from support.matrix import CPUS, by, column
from support.programs import PROGRAMS, Program, Variant, objc_cc
from support.session import OBJCSCOPE

AUDIT = PROGRAMS / "audit"


def objcscope(*words):
    return subprocess.run([OBJCSCOPE, *words], capture_output=True, text=True, check=False)


def answer(*words):
    return json.loads(objcscope(*words, "--json").stdout)


def link(output, *arguments, arch="arm64"):
    output.parent.mkdir(parents=True, exist_ok=True)
    objc_cc(Variant(arch=arch, format="macho"), *arguments, "-o", output)
    return output


def make_app(folder, order=("Functional", "Reactive"), *flags):
    app = folder / "My App.app"
    base = link(app / "Frameworks/libList.dylib", "-shared", AUDIT / "List.m", *flags)
    libraries = [
        link(app / f"Frameworks/lib{name}.dylib", "-shared", AUDIT / f"{name}.m", base, *flags)
        for name in order
    ]
    link(app / "My App", AUDIT / "collisions.m", base, *libraries, *flags)
    return app


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return make_app(tmp_path_factory.mktemp("app"))


@pytest.mark.xdist_group("app")
def test_findings_exit_1_and_each_gives_its_evidence(app):
    done = objcscope("audit", "--file", app)
    assert done.returncode == 1
    assert "prediction" in done.stdout
    assert "Categories on" not in done.stdout
    commands = re.findall(r"see: objcscope (.*)", done.stdout)
    assert len(commands) == 5
    for command in commands:
        subprocess.run(f"'{OBJCSCOPE}' {command}", shell=True, check=True, capture_output=True)
    worst = answer("audit", "--file", app)["findings"][0]
    assert (worst["selector"], worst["types_differ"]) == ("map:", True)


@pytest.mark.xdist_group("app")
def test_it_says_which_classes_it_cannot_see(app):
    files = ("--file", app / "Frameworks/libFunctional.dylib")
    assert answer("audit", *files)["unseen_classes"] == ["List"]
    assert "Categories on List were checked only" in objcscope("audit", *files).stdout


@pytest.mark.xdist_group("app")
def test_a_baseline_survives_a_rebuild_and_lets_new_findings_through(app, tmp_path):
    baseline = tmp_path / "accepted.json"
    assert objcscope("audit", "--file", app, "--json", "--output", baseline).returncode == 1
    saved = json.loads(baseline.read_text())
    rebuilt = make_app(tmp_path, ("Reactive", "Functional"), "-O2", "-Wl,-headerpad,0x8000")
    moved = column(answer("audit", "--file", rebuilt)["findings"], "addresses")
    assert not any(each in moved for each in column(saved["findings"], "addresses"))
    done = objcscope("audit", "--file", rebuilt, "--baseline", baseline)
    assert (done.returncode, "5 in the baseline" in done.stdout) == (0, True)

    # As PowerShell's `>` saves it, with one finding taken out.
    dropped = saved["findings"].pop(0)
    baseline.write_text(json.dumps(saved, indent=1).replace("\n", "\r\n"), encoding="utf-16")
    (new,) = answer("audit", "--file", rebuilt, "--baseline", baseline)["findings"]
    assert new["selector"] == dropped["selector"]

    kept = baseline.read_bytes()
    done = objcscope("audit", "--file", app, "--baseline", baseline, "--json", "--output", baseline)
    assert (done.returncode, baseline.read_bytes()) == (2, kept)


@pytest.mark.xdist_group("app")
def test_a_baseline_of_schema_1_still_opens(app, request):
    """The file is as the first release wrote it. Never regenerate it."""
    result = answer("audit", "--file", app, "--baseline", request.path.with_name("schema-1.json"))
    assert (result["findings"], result["in_baseline"]) == ([], 5)


@pytest.mark.xdist_group("app")
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("5 findings in 4 classes", "is not JSON"),
        ("", "is not JSON"),
        ('{"schema": 1, "classes": []}', "is not an audit report"),
        ('{"schema": 2, "findings": []}', "a newer objcscope"),
    ],
)
def test_a_bad_baseline_exits_2(app, tmp_path, text, cause):
    (tmp_path / "baseline").write_text(text)
    done = objcscope("audit", "--file", app, "--baseline", tmp_path / "baseline")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_a_clean_fat_file_exits_0_and_names_its_slice(tmp_path):
    thin = [
        link(tmp_path / cpu, AUDIT / "clean.m", "-O1", "-Wl,--icf=all", arch=cpu) for cpu in CPUS
    ]
    fat = tmp_path / "fat"
    subprocess.run(["llvm-lipo-19", "-create", *thin, "-output", fat], check=True)
    done = objcscope("audit", "--file", fat)
    assert (done.returncode, "using arm64" in done.stdout) == (0, True)
    assert answer("audit", "--file", fat, "--arch", "x86_64")["warnings"] == []

    fat.write_bytes(fat.read_bytes()[:20000])
    for path in (fat, AUDIT / "clean.m", tmp_path / "absent"):
        done = objcscope("audit", "--file", path)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)
        assert str(path) in done.stderr


@pytest.mark.parametrize("lists", ["no_objc_relative_method_lists", "objc_relative_method_lists"])
def test_categories_that_the_linker_merged(tmp_path, lists):
    sources = [PROGRAMS / "categories" / f"{name}.m" for name in ("Foo", "A", "B", "main")]
    flags = ("-Wl,-objc_category_merging", f"-Wl,-{lists}")
    merged = link(tmp_path / "merged", *sources, *flags)  # lld merges only for arm64.
    output = Program(merged, Variant(arch="arm64", format="macho")).run()
    really = output.values("instance-order")[0].split()
    assert output.values("-who") == really[:1]

    assert answer("categories", "--file", merged)["categories"] == []
    (only,) = answer("methods", "Foo", "-i", "-s", "who", "--file", merged)["lists"]
    assert [each["origin"] or "Foo" for each in only["methods"]] == really
    assert column(only["methods"], "shadowed") == [False, True, True]
    findings = by(answer("audit", "--file", merged)["findings"], "side")
    assert findings["instance"]["owners"] == really

    stripped = shutil.copy(merged, tmp_path / "stripped")
    subprocess.run(["llvm-strip-19", stripped], check=True)
    winner = answer("resolve", "-[Foo", "who]", "--file", stripped)["winner"]
    assert (winner["imp"], winner["origin"]) == (only["methods"][0]["imp"], None)
