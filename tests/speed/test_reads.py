"""Round trips are what a slow link makes expensive, and unlike times they can be counted."""

import json

import pytest
from bench import live, programs, source
from bench.session import BARE_LLDB, HOSTS, PLUGIN, PYTHON, probe

pytestmark = pytest.mark.xdist_group("speed")

SMALL, LARGER = 6, 18  # Images.
STEPS = {name: ["reads", line] for name, (line, _) in live.COUNTED.items()}
STEPS["audit"] = ["reads", "objc audit --json --stats"]


@pytest.fixture(scope="module")
def app():
    return programs.app(LARGER)


@pytest.fixture(scope="module", params=HOSTS)
def results(request, app):
    return probe(request.param, app, STEPS)


@pytest.fixture(scope="module")
def small_results():
    return probe(PLUGIN, programs.app(SMALL), STEPS)


@pytest.fixture(scope="module")
def walker_findings(app):
    found = probe(BARE_LLDB, app, {"walker": ["walker", 1]})["walker"]["findings"]
    return sorted(map(json.dumps, found))


def reads_of(results, name):
    assert live.COUNTED[name][1] in results[name]["text"]
    return results[name]["reads"]


@pytest.mark.parametrize("name", ["methods", "resolve"])
def test_one_class_takes_few_reads_whatever_the_size(results, small_results, name):
    reads = reads_of(results, name)
    assert 0 < len(reads) <= 32
    assert sum(size for _, size in reads) <= 2**20
    assert len(reads) <= len(reads_of(small_results, name)) + 6


@pytest.mark.parametrize("name", ["system", "stripped"])
def test_a_class_without_easy_symbols_does_not_walk_the_process(results, name):
    assert 0 < len(reads_of(results, name)) <= 48


def test_a_waiting_class_does_not_walk_a_process_whose_libobjc_has_no_local_symbols(app):
    name, owners = source.unused_class()
    line = f"objc methods {name} --json"
    answer = probe(PYTHON, app, {"it": ["reads", line]}, local_symbols=False)["it"]
    result = json.loads(answer["text"])
    assert (result["realized"], result["warnings"]) == (False, [])
    assert {each["owner"] for each in result["lists"]} == owners
    assert 0 < len(answer["reads"]) <= 40


def test_lldb_tells_each_run_of_a_process_from_the_others(app):
    first, later, again = probe(PYTHON, app, {"ids": ["run_ids"]})["ids"]
    assert first == later != again and None not in (first, again)


def test_a_misspelt_name_takes_a_few_reads_for_each_image(results):
    assert 0 < len(reads_of(results, "misspelt")) <= 5 * LARGER


def test_one_objects_associations_are_found_by_hashing(results):
    reads = live.table_reads(reads_of(results, "assoc"), json.loads(results["assoc"]["text"]))
    assert 0 < len(reads) <= 8
    assert sum(size for _, size in reads) <= 8 * 16384


def test_an_audit_takes_a_few_reads_for_each_image(results):
    audit = json.loads(results["audit"]["text"])
    assert audit["methods_checked"] > 0.95 * LARGER * source.METHODS_PER_IMAGE
    assert audit["reads"] == len(results["audit"]["reads"]) <= 12 * LARGER


def test_an_audit_finds_what_the_plain_walker_finds(results, walker_findings):
    audit = json.loads(results["audit"]["text"])
    assert live.findings(audit) == walker_findings
    assert {"shadowed", "swizzled", "association-cycle"} <= {f["kind"] for f in audit["findings"]}
