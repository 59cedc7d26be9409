"""Every command, stopped inside the runtime's own functions.

What the runtime is doing there changes no lookup, so each answer must be the one that is given when
it has finished, or say that it is incomplete.
"""

import json
import os

import pytest

from blindfold.verdict import differences
from damage.test_live_damage import inside
from support.debuggers import debug
from support.every_command import every_command
from support.matrix import column
from support.programs import Variant, build, image

LATE = image("midway", "Late", "-fobjc-arc", name="libLate.so")
PROGRAM = image("midway", "main", "-fobjc-arc", opens=[LATE])
LINES = [
    *(line for line in every_command("Person", "held", "who", "[held next]") if line != "explain"),
    *("protocol Eater Student", "explain [Student make]", "holders held.next"),
]
#: These are asked at every step that changes a list, and the others at one step in so many.
CLOSELY = [
    *(f"{name} Person" for name in ("methods", "categories", "swizzles")),
    *("audit", "protocol Eater Student"),
]
EVERY = 1 if os.environ.get("EVERY_INSTRUCTION") else 20
#: The keys that say how far the work has got, and what it has allocated.
PROGRESS = {
    *("attached", "realized", "realized_because", "rw", "state", "initialized", "thread"),
    *("heap_blocks", "heap_bytes", "class_queue", "category_queue", "loadable_classes"),
    *("loadable_categories", "checksum", "warnings", "isa", "cache"),
}
#: Of the commands that are about the moment itself, the part that must hold at any moment.
CLAIMS = {
    "cache": lambda answer: None,
    "doctor": lambda answer: answer["ok"],
    "frame": lambda answer: None,
    "initialize": lambda answer: settled(answer["classes"]),
    "locks": lambda answer: answer["deadlocks"],
    "pools": lambda answer: None,
}


def settled(value):
    if isinstance(value, dict):
        return {key: settled(each) for key, each in value.items() if key not in PROGRESS}
    if not isinstance(value, list):
        return value
    # The runtime sorts each list of methods by the addresses of their selectors.
    if all(isinstance(each, str) and each in ("eat", "who", "appetite") for each in value):
        return sorted(value)
    by_selector = all(isinstance(each, dict) and "shadowed_by" in each for each in value)
    return [
        settled(e) for e in (sorted(value, key=lambda e: e["selector"]) if by_selector else value)
    ]


def step_through(session, then, every=EVERY):
    """Each command's answers, until the newest frame returns. `then` is the next quiet moment."""
    session.delete_breakpoints()
    answers = inside(session, f"ask_at_each_step({LINES!r}, {every}, {CLOSELY!r}, OUTPUT)")
    session.run_to(then)
    wrong, results = [], {}
    for line, texts in answers.items():
        claim = CLAIMS.get(line.split()[0], settled)
        expected = claim(session.objc(line))
        assert texts and all(text.startswith("{") for text in texts), (line, texts)
        results[line] = [json.loads(text) for text in texts]
        for result, function in zip(results[line], texts.values()):
            if result["complete"]:
                wrong += [(line, function, *each) for each in differences(expected, claim(result))]
    assert not wrong, "\n".join({each[:3]: f"{each!r:.300}" for each in wrong}.values())
    return results


def app_states(result):
    return [each["state"] for each in result["order"] if not each["system"]]


@pytest.mark.parametrize("release", ["756.2", *["838"] * (EVERY == 1), "973.1"])
def test_every_command_inside_the_runtime(release):
    program = build(PROGRAM, Variant(release, "x86_64"))
    with debug(program, "gdb", environment={"LD_BIND_NOW": "1"}) as session:
        session.run_to("first load")
        session.break_at("call_category_loads")
        session.resume()
        loading = step_through(session, "unused", every=1)
        assert {app_states(each)[0] for each in loading["load"]} == {"done"}

        session.break_at("objc_lookUpImpOrForward" if release == "973.1" else "lookUpImpOrForward")
        session.resume()
        realizing = step_through(session, "used")

        session.run_to("to open")
        session.break_at("discoverCategories")
        session.resume()
        attaching = step_through(session, "opened")

        (winner,) = session.output.values("who")
        for results in (realizing, attaching):
            resolved = [each for each in results["resolve -[Person who]"] if each["complete"]]
            assert set(column(column(resolved, "winner"), "owner")) == {winner}
            assert {tuple(app_states(each)) for each in results["load"]} == {("done",) * 4}
