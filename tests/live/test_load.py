"""`objc load`, at every stop, against the order in which the program announces its +loads."""

from dataclasses import replace

import pytest

from support import catalogue
from support.matrix import by, column


def app_entries(result):
    return [each for each in result["order"] if not each["system"]]


def follow(session):
    """Returns the order that ran, and the answer at each checkpoint."""
    answers, texts, announced = {}, {}, {}
    for label in session.checkpoints():
        answers[label] = session.objc("load")
        announced[label] = session.output.values("load")
        texts[label] = session.text("load")
    ran = session.output.values("load")
    for label, answer in answers.items():
        entries = app_entries(answer)
        owners = column(entries, "owner")
        # Once an opened image's classes have run, nothing records when that was.
        inferred = {each["owner"] for each in entries if each["opened"] and each["state"] == "done"}
        assert not inferred or "inferred" in texts[label]
        certain = [each for each in owners if each not in inferred]
        assert certain == [each for each in ran if each in certain], label
        begun = len(announced[label])
        states = ["done"] * begun + ["pending"] * (len(owners) - begun)
        if label != "main":
            states[begun - 1] = "running"
        assert column(entries, "state") == states, label
        assert answer["warnings"] == []
    assert sorted(column(app_entries(answers["main"]), "owner")) == sorted(ran)
    return ran, answers


def queues(answer):
    return [column(answer[each], "owner") for each in ("loadable_classes", "loadable_categories")]


@pytest.mark.every_release
@pytest.mark.stops_early
def test_the_order_and_the_queues_from_before_the_first_load(setup):
    order = ["Base", "Leaf", "Other", "Leaf(X)", "Base(Y)", "Mid(Z)"]
    with setup.debug(catalogue.load()) as session:
        session.break_at("load_images")
        session.resume()
        early = app_entries(session.objc("load"))
        assert column(early, "owner") == order
        assert set(column(early, "state")) == {"pending"}
        session.delete_breakpoints()

        session.break_at("call_load_methods")
        for _ in range(2):  # libobjc's own turn comes first.
            session.resume()
        full = session.objc("load")
        assert queues(full) == [order[:3], order[3:]]
        assert full["class_queue"]["allocated"] == 16
        assert set(column(app_entries(full), "state")) == {"pending"}
        session.delete_breakpoints()

        ran, answers = follow(session)
    assert ran == order
    assert queues(answers["load Base"]) == queues(answers["load Leaf"]) == [[], order[3:]]
    assert queues(answers["load Leaf(X)"]) == queues(answers["main"]) == [[], []]
    reasons = by(answers["main"]["order"], "owner")
    assert (reasons["Base"]["reason"], reasons["Base"]["relative"]) == ("before-subclass", "Leaf")
    assert (reasons["Other"]["reason"], reasons["Mid(Z)"]["reason"]) == ("link-order", "category")


@pytest.mark.parametrize(
    ("spec", "order"),
    [
        (catalogue.load("Other Z Y Base Mid Leaf X"), "Other Base Leaf Mid(Z) Base(Y) Leaf(X)"),
        (catalogue.load("Y Base W Mid"), "Base Base(Y) Base(W)"),
        (catalogue.LOAD_IN_LIBRARY, "Base Base(Y) Leaf Other"),
    ],
    ids=["reversed", "two categories", "library"],
)
def test_other_link_orders(setup, spec, order):
    with setup.debug(spec) as session:
        assert follow(session)[0] == order.split()


def test_an_image_opened_inside_a_load_joins_the_queues(setup):
    with setup.debug(catalogue.LOAD_NESTED) as session:
        ran, answers = follow(session)
    assert ran == ["Base", "Other", "Mid", "Base(Y)", "Base(W)"]
    assert queues(answers["opened"]) == [["Mid"], ["Base(Y)", "Base(W)"]]


def test_a_load_that_the_program_sends_is_not_the_runtimes(setup):
    with setup.debug(catalogue.load("Y Base W Mid"), "Mid") as session:
        session.run_to("main")
        winner = session.objc("resolve +[Mid load]")["winner"]
        session.run_to(f"load {winner['owner']}")
        assert set(column(session.objc("load")["order"], "state")) == {"done"}


def test_without_the_queues_no_state_is_wrong(setup):
    bare = replace(setup, variant=replace(setup.variant, local_symbols=False))
    with bare.debug(catalogue.LOAD_NESTED) as session:
        for label in session.checkpoints():
            answer, begun = session.objc("load"), session.output.values("load")
            assert answer["loadable_classes"] is None
            for each in app_entries(answer):
                state = "done" if each["owner"] in begun else "pending"
                state = "running" if label != "main" and each["owner"] == begun[-1] else state
                assert each["state"] in (state, "unknown"), (label, each)
            launch = [each["owner"] for each in app_entries(answer) if not each["opened"]]
            assert launch == ["Base", "Other", "Base(Y)"]
