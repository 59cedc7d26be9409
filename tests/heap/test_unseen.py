"""Holders in memory that is easy to miss, and objects that only look alive."""

import dataclasses

import pytest

from cores.core_setups import INTEL
from support import core_styles
from support.debuggers import HOSTS, debug, debugger
from support.macho_cores import load_core, record
from support.matrix import column
from support.programs import build, image

CENTER = image("heap", "center", "-fobjc-arc", name="libCenter.so")
UNSEEN = image("heap", "unseen", "-fobjc-arc", "-Wl,--no-as-needed", links=[CENTER])
UNSEEN_MACHO = image("heap", "unseen", "-fobjc-arc", links=[CENTER])


@pytest.fixture(scope="module", params=HOSTS)
def session(request):
    with debug(build(UNSEEN), request.param) as opened:
        opened.run_to("built")
        yield opened


def test_neither_a_second_thread_nor_a_stale_isa_hides_a_holder(session):
    assert session.output.values("reused") == ["1"], "no buffer begins with a freed object's isa"
    leaks = session.objc("leaks")
    assert leaks["complete"] and leaks["unreachable"] == []
    (cycle,) = leaks["cycles"]
    assert cycle["in_use"] and [cycle["root_info"]["address"]] == session.output.values("global")


def test_roots_past_the_limit_are_counted_apart(session):
    start, number = session.output.values("fans")[0].split()
    referrers = session.objc("holders Popular")["referrers"]
    *named, rest = sorted(
        (each for each in referrers if each["kind"] == "global"), key=lambda each: each["count"]
    )
    assert set(column(named, "count")) == {1}
    assert all(0 <= int(each["holder"], 16) - int(start, 16) < 8 * int(number) for each in named)
    assert (rest["holder"], rest["count"]) == ("0x0", int(number) - len(named))


def test_a_large_object_that_was_freed_is_alive_to_no_command(session):
    ((freed,), (disposed,)) = map(session.output.values, ("freed", "disposed"))
    assert session.objc(f"whatis {freed}")["kind"] == "freed"
    for line in ("object {}", "assoc {}", "holders {}", "break -[{} run]"):
        assert "freed heap memory" in session.error(line.format(freed))
    assert session.objc(f"explain [{freed} run]")["receiver"]["problem"] == "freed"
    assert session.objc("instances Big")["classes"] == []
    assert f"<freed Big {freed}>" in session.text("assoc")
    (finding,) = session.objc("audit")["findings"]
    assert (finding["association"]["value"], finding["confidence"]) == (freed, "certain")
    # Its isa and the allocator disagree, and either may have been misread.
    assert "may have been freed" in session.objc(f"object {disposed}")["warnings"][0]["message"]


def test_without_the_allocator_a_released_object_is_in_doubt():
    with debug(build(UNSEEN), "gdb", "disguise") as session:
        session.run_to("built")
        answer = session.objc(f"object {session.output.values('freed')[0]}")
        assert answer["deallocating"] and not answer["complete"]


def test_a_page_that_a_default_core_lacks_may_have_held_the_cycle(tmp_path):
    whole = record(UNSEEN_MACHO, INTEL)["built"]
    page = int(whole.before.values("global")[0], 16) & -4096
    with debugger("lldb") as session:
        for name, absent in (("sound", range(0)), ("compressed", range(page, page + 4096))):
            path = core_styles.modified_memory(whole.path, tmp_path / name, absent)
            load_core(session, dataclasses.replace(whole, path=path), with_files=True)
            leaks, holders = session.objc("leaks"), session.objc("holders Center")
            assert leaks["complete"] == holders["complete"] == leaks["exact"] == (not absent)
            assert column(leaks["cycles"], "reachable") == [None if absent else True]
        assert "--style full" in session.text("leaks").partition("\n\n")[0].replace("\n ", "")

        path = tmp_path / "half"
        path.write_bytes(whole.path.read_bytes()[: whole.path.stat().st_size // 2])
        load_core(session, dataclasses.replace(whole, path=path, label="abort"), with_files=True)
        answer = session.objc("instances")
        assert not answer["complete"] and not answer["exact"]


def test_lldb_keeps_nothing_once_the_user_has_written(tmp_path):
    with debug(build(UNSEEN), "lldb") as session:
        session.run_to("built")

        def run_id():
            session.objc("whatis 1")
            host = "objcscope.hosts.lldb.target.LldbHost(lldb.debugger.GetSelectedTarget(), None)"
            saved = tmp_path / "id"
            write = f"pathlib.Path('{saved}').write_text(str({host}.run_id()))"
            session.command(f"script import objcscope, pathlib; {write}")
            return int(saved.read_text())

        def typed(text):
            run = f"HandleCommand({text!r}, lldb.SBCommandReturnObject(), True)"
            session.command(f"script lldb.debugger.GetCommandInterpreter().{run}")

        before = run_id()
        typed("expression 1 == 1")
        assert run_id() == before
        for line in ("mem write {} 0", "expression *(char *){} = 0"):
            typed(line.format(int(session.output.values("global")[0], 16) + 8))
            assert (now := run_id()) != before
            before = now


@pytest.mark.parametrize("host", HOSTS)
def test_room_for_the_stack_to_grow_is_no_unlisted_memory(host):
    with debug(build(image("heap", "below_stack", "-fobjc-arc")), host) as session:
        session.run_to("built")
        assert session.objc("leaks")["warnings"] == []
