"""`objc initialize` against the calls that the program reports."""

from dataclasses import replace

import pytest

from support.matrix import by, column
from support.programs import image

CHAIN = ["NSObject", "Base", "Mid", "Leaf"]


def classes(session, name=""):
    return by(session.objc(f"initialize {name}")["classes"], "name")


def follow(session):
    session.run_to("main")
    before = classes(session, "Leaf")
    assert list(before) == CHAIN
    assert {before[name]["state"] for name in CHAIN[1:]} == {"uninitialized"}
    for label in session.checkpoints():
        receivers = [line.split()[1] for line in session.output.values("initialize")]
        now = classes(session, "Leaf")
        for name in CHAIN[1:]:
            expected = "initialized" if name in receivers else "uninitialized"
            if label != "done" and name == receivers[-1]:
                expected = "initializing"
            assert now[name]["state"] == expected
            assert (now[name]["thread"] is not None) == (expected == "initializing")
    predicted = [f"{before[name]['runs']} {name}" for name in CHAIN[1:]]
    assert predicted == session.output.values("initialize")
    return before


@pytest.mark.every_release
def test_a_category_replaces_the_classs_own(setup):
    with setup.debug(image("initialize", "categories")) as session:
        before = follow(session)
    assert column(before.values(), "runs")[1:] == ["Base(W)", "Base(W)", "Leaf"]
    assert before["Base"]["replaces"] == ["Base(Y)", "Base"]


@pytest.mark.parametrize(
    ("program", "runs"), [("each", ["Base", "Mid", "Leaf"]), ("inherited", ["Base"] * 3)]
)
def test_superclass_first_and_once_for_each_class(setup, program, runs):
    with setup.debug(image("initialize", program)) as session:
        assert column(follow(session).values(), "runs")[1:] == runs


def test_a_message_from_its_own_load(setup):
    with setup.debug(image("initialize", "from_own_load")) as session:
        session.run_to("initialize Base")
        assert classes(session)["Base"]["state"] == "initializing"
        assert by(session.objc("load")["order"], "owner")["Base"]["state"] == "running"


def test_a_message_from_another_load_comes_before_its_own(setup):
    with setup.debug(image("initialize", "from_other_load")) as session:
        session.run_to("initialize Leaf")
        loads = by(session.objc("load")["order"], "owner")
        assert (loads["Other"]["state"], loads["Leaf"]["state"]) == ("running", "pending")
        session.run_to("done")
        after = classes(session)
        assert (after["Other"]["state"], after["Leaf"]["state"]) == ("uninitialized", "initialized")


def test_a_subclass_stays_initializing_until_its_superclass_ends(setup):
    with setup.debug(image("initialize", "reentrant")) as session:
        session.run_to("Mid returned")
        now = classes(session)
        assert now["Base"]["state"] == now["Mid"]["state"] == "initializing"
        assert column(session.objc("initialize")["threads"], "inside") == [["Base"]]
        session.run_to("done")
        assert classes(session)["Mid"]["state"] == "initialized"


def test_a_lookup_initializes_only_to_ask_the_resolver(setup):
    with setup.debug(image("initialize", "lookup")) as session:
        session.run_to("realized")
        assert session.objc("class Base")["realized"]
        assert classes(session)["Base"]["state"] == "uninitialized"
        session.run_to("done")
        assert classes(session)["Base"]["state"] == "initialized"


def test_a_waiting_thread(setup):
    with setup.debug(image("initialize", "waiting")) as session:
        session.run_to("waiting")
        result = session.objc("initialize Base")
        inside, waiter = result["threads"]
        assert (inside["inside"], waiter["waits_for"]) == (["Base"], "Base")
        assert not waiter["deadlocked"]
        assert result["classes"][-1]["waiting"] == [waiter["id"]]


@pytest.mark.every_release
def test_a_deadlock_names_who_waits_for_whom(setup):
    with setup.debug(image("initialize", "deadlock")) as session:
        session.run_to("deadlocked")
        threads = session.objc("initialize")["threads"]
        waits = {(*each["inside"], each["waits_for"]) for each in threads}
        assert waits == {("Base", "Other"), ("Other", "Base")}
        assert all(column(threads, "deadlocked"))
        now = classes(session)
        assert {now["Base"]["thread"], now["Other"]["thread"]} == set(column(threads, "id"))
        assert "deadlock" in session.text("initialize").lower()


def test_without_libobjcs_symbols_waits_are_found_or_unavailable_and_never_absent(setup):
    release = "818.2" if setup.host == "gdb" else setup.variant.release
    bare = replace(setup, variant=replace(setup.variant, release=release, local_symbols=False))
    with bare.debug(image("initialize", "deadlock")) as session:
        session.run_to("deadlocked")
        result = session.objc("initialize")
        assert sorted(column(result["threads"], "inside")) == [["Base"], ["Other"]]
        has_locks = bare.variant.since("906")
        assert column(result["threads"], "deadlocked") == [has_locks] * 2
        for answer in (result, session.objc("locks")):
            messages = column(answer["warnings"], "message")
            assert any("deadlocks: unavailable" in each for each in messages) != has_locks


@pytest.mark.parametrize("release", ["818.2", "951.1"])
def test_a_broken_backtrace_is_owned_up_to_and_hides_no_other_threads_wait(setup, release):
    chosen = replace(setup, variant=replace(setup.variant, release=release, arch="x86_64"))
    with chosen.debug(image("initialize", "deadlock")) as session:
        session.run_to("deadlocked")
        before = classes(session)
        lost, kept = before["Base"]["thread"], before["Other"]["thread"]
        in_gdb = setup.host == "gdb"
        session.command(f"thread {lost}" if in_gdb else f"thread select {lost}")
        for name in ("rip", "rsp", "rbp"):
            session.command(f"set ${name} = 16" if in_gdb else f"register write {name} 16")
        session.command("thread 1" if in_gdb else "thread select 1")

        result = session.objc("initialize")
        thread = by(result["threads"], "id")[kept]
        assert (thread["inside"], thread["waits_for"]) == (["Other"], "Base")
        assert not result["complete"]
        assert any("initializing Base" in each for each in column(result["warnings"], "message"))
        assert "has returned" not in session.text("initialize")
        locks = session.objc("locks")
        assert locks["deadlocks"] or not locks["complete"]
