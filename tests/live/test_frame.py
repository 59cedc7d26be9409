"""`objc frame` against the addresses that the program prints."""

import pytest

from support.matrix import by, column
from support.programs import image

FRAME = image("frame")


def slots_as_printed(session, count):
    slots = by(session.objc("frame")["slots"], "slot")
    printed = dict(map(str.split, session.output.values("at")[-count:]))
    assert {name: slots[name]["address"] for name in printed} == printed
    return slots, {name: int(address, 16) for name, address in printed.items()}


def test_locals_fields_elements_and_parameters(setup):
    with setup.debug(FRAME) as session:
        session.run_to("locals")
        slots, at = slots_as_printed(session, 6)
        assert at["after"] < at["pair.first"] < at["pair.second"] < at["before"]
        assert slots["pair.first"]["value_info"]["class"] == "Thing"
        assert slots["numbers[1]"]["value_info"]["integer"] == -8
        frame_pointer, return_address = session.output.values("links")[0].split()
        assert slots["saved frame pointer"]["address"] == frame_pointer
        assert slots["return address"]["value"] == return_address
        assert [session.objc("object pair.first")["address"]] == session.output.values("thing")

        session.run_to("parameters")
        _, at = slots_as_printed(session, 2)
        assert at["first"] > at["second"]

        session.run_to("lookalike")
        slots, at = slots_as_printed(session, 2)
        assert at["current"] == at["copy"] + 8
        assert "objc-super" not in column(slots.values(), "kind")


@pytest.mark.every_release
def test_explain_finds_the_thread_that_owns_the_address(setup):
    with setup.debug(FRAME) as session:
        session.run_to("other thread")
        explained = session.objc("explain [(id)impostor other]")
        (frame,) = explained["frames"]
        assert frame["function"] == "-[Thing lend]"
        assert frame["thread"] != session.objc("frame")["frame"]["thread"]
        assert column(explained["ivars"], "slot") == ["neighbour"]
        assert [explained["returns"]["value"]] == session.output.values("thing")
