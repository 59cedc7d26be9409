"""What the usual questions cost over a cable, with the packets that LLDB sends for itself."""

import contextlib
import os
import pty
import re
import select
import subprocess

import pytest
from tests.speed import cable

from support.debuggers import debug
from support.matrix import CPUS
from support.programs import BUILD, Variant

pytestmark = pytest.mark.xdist_group("packets")

SIZE = cable.Size(images=100, threads=12, mappings=200)
MAPPED_AT = range(0x3_0000_0000, 0x3_1000_0000)


def variant(arch="x86_64"):
    return Variant(arch=arch, format="macho")


@pytest.fixture(scope="module", params=list(zip(CPUS, ("lldb", "plugin"))), ids="-".join)
def session(request):
    arch, host = request.param
    with cable.stopped(SIZE, variant(arch), host) as session:
        yield session


def regions(sent):
    questions = (each.request for each in sent if each.kind == "qMemoryRegionInfo")
    return [int(each.partition(":")[2], 16) for each in questions]


def refused_reads(sent):
    reads = (each.request for each in sent if each.kind == "x" and each.reply_size == len("E08"))
    return {int(each[1:].partition(",")[0], 16) for each in reads}


@pytest.mark.parametrize(
    "line", ["methods Screen", "resolve -[Screen appear]", "explain", "object self"]
)
def test_a_question_about_one_class_takes_few(session, line):
    assert len(cable.fresh(session, line)) <= 40


def test_load_reads_neither_the_system_s_headers_nor_the_stacks(session):
    sent = cable.fresh(session, "load")
    assert len(sent) <= 30 + SIZE.threads and not regions(sent)
    order = [(each["owner"], each["needed_by"]) for each in session.objc("load")["order"]]
    assert order[-3:] == [("Kit0000", "main"), ("Kit0100", "main"), ("Screen(Statistics)", None)]


def test_holders_stops_at_the_app_s_globals_where_the_counts_agree(session):
    assert len(cable.fresh(session, "holders Model")) <= 70 + 4 * SIZE.threads
    roots = {each["root_info"]["name"] for each in session.objc("holders Model")["paths"]}
    assert roots == {"sharedCache", "sharedPlugin"}


@pytest.mark.parametrize("line", ["holders draft", "holders Window"])
def test_holders_lists_no_regions_for_a_sure_root(session, line):
    sent = cable.fresh(session, line)
    assert len(sent) <= 80 + 4 * SIZE.threads + SIZE.images
    # Each page that could not be read takes a question, and stale words in the heap that point to
    # such pages differ from launch to launch.
    refused = refused_reads(sent)
    asked = [each for each in regions(sent) if each not in refused]
    assert len(asked) <= SIZE.threads + 1


def test_holders_still_finds_a_reference_in_a_mapping(session):
    referrers = session.objc("holders Mapped")["referrers"]
    assert [each["holder"] for each in referrers if each["kind"] == "memory"] == ["0x300000008"]


def test_leaks_asks_about_each_region_once_at_a_stop(session):
    sent = cable.fresh(session, "leaks")
    asked = regions(sent)
    assert len(asked) == len(set(asked))
    # There is a hole after every other mapping, and every other one is writable.
    assert sum(each in MAPPED_AT for each in asked) <= SIZE.mappings * 3 // 2
    assert len(sent) - len(asked) <= 120 + 6 * SIZE.threads + SIZE.images + SIZE.mappings // 2
    assert not regions(cable.again(session, "leaks", cable.QUESTIONS["leaks"]))


@pytest.mark.parametrize("arch", CPUS)
def test_a_debug_trap_is_no_crash_and_an_overflow_is_not_unwound(arch):
    with cable.stopped(SIZE._replace(threads=1), variant(arch), "lldb") as session:
        session.finish()
        answer = session.objc("explain")
        assert answer["signal"].startswith("EXC_BREAKPOINT")
        assert (answer["crash"], answer["selector"]) == (None, "layout")
        cable.pass_debug_trap(session)
        assert session.objc("explain")["crash"] is None
        assert len(cable.overflow(session)) <= 100
        crash = session.objc("explain")["crash"]
        assert [each["function"] for each in crash["recursion"]["cycle"]] == ["arrange"]


@pytest.mark.parametrize("arch", CPUS)
def test_any_other_trap_is_a_crash(arch):
    with debug(cable.app(SIZE.images, variant(arch)), "lldb", "1", "2", "trap") as session:
        session.resume()
        cable.pass_debug_trap(session)
        session.resume()
        crash = session.objc("explain")["crash"]
        assert (crash["kind"], crash["function"]) == ("other", "main")


def test_progress_shows_at_the_end_of_a_slow_link(tmp_path):
    typed = tmp_path / "typed"
    typed.write_text(
        "b checkpoint\nrun 1 20\nprocess plugin packet monitor latency 8\nobjc leaks\n"
    )
    command = [BUILD / "bin" / "darwin-lldb", cable.app(cable.GROUP, variant()).path]
    terminal, theirs = pty.openpty()
    with (
        typed.open() as lines,
        subprocess.Popen(command, stdin=lines, stdout=theirs, stderr=theirs),
    ):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # The terminal has closed.
            while select.select([terminal], [], [], 300)[0] and (more := os.read(terminal, 4096)):
                shown += more
        os.close(terminal)
    assert re.search(rb"regions, [\d,]+ so far, \d+ s.*Leaked\._other", shown, re.DOTALL), shown
