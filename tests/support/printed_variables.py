"""Holds a session's variables to the "is" and "at" lines that a program prints."""

from __future__ import annotations

from support.matrix import by
from support.programs import Output, image
from support.session import Session

VARIABLES = image("variables", "main other cxx.mm")
OPTIMISED = image("variables", "main other cxx.mm", "-O1", "-fomit-frame-pointer")


def printed(output: Output, word: str) -> dict[str, int]:
    """What was printed since the checkpoint before this one."""
    latest = Output(0, output.stdout.rpartition("\ncheckpoint ")[2], "")
    return {name: int(number, 16) for name, number in map(str.split, latest.values(word))}


def check_variables(session: Session, output: Output) -> None:
    values, addresses = printed(output, "is"), printed(output, "at")
    assert values
    for name, value in values.items():
        found = session.variable(name)
        assert found and found.value == value, f"{name} is {value}, not {found}"
        assert found.address == addresses.get(name, found.address), f"{name} is not {found}"
    frame = session.objc("frame")
    low, high = (int(frame["frame"][end], 16) for end in ("low", "high"))
    slots = by(frame["slots"], "address")
    for name, address in addresses.items():
        if low <= address < high:  # A __block variable may have moved to the heap.
            assert slots[hex(address)]["slot"] == name, f"{name} is not {slots[hex(address)]}"
