"""Asks every question on a changed runtime, and judges each answer by that on the usual one.

The program prints the same on both, so the same answers are right on both, addresses apart. The
usual runtime's are held to what the program prints by test_later_systems.py and the live tests.
"""

from __future__ import annotations

import functools
import json
import re
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from future.changes import Change
from future.questions import PROGRAM, QUESTIONS, may_decline
from support.debuggers import HOSTS, debug
from support.programs import Variant, build, objc_cc

# These say where something lies or how it is stored, which is just what a change changes.
_INCIDENTAL = {
    *(
        "warnings",
        "complete",
        "table",
        "allocators",
        "index",
        "flags",
        "flag_names",
        "heap_blocks",
        "heap_bytes",
        "retained_bytes",  # It takes in the runtime's own buffers, such as an association map's.
        "shares",
        "checksum",
    ),
    *("os_thread", "os_id", "time", "start", "duration", "seconds", "stop_seconds"),
}
_IN_ANY_ORDER = {"entries", "objects", "associations", "weak_referrers", "paths"}
_NUMBERS = re.compile(r"0x[0-9a-f]+|\+\d+\b|(?<=\[)\d+(?=])|/changed/\w+")


@dataclass(frozen=True)
class Run:
    printed: list[str]
    answers: dict[tuple[str, str], dict | str]  # By checkpoint and question. Text is an error.


def _plain(value, sizes: bool = True):
    """Without addresses, and so with no order that they decide."""
    if isinstance(value, dict):
        left_out = _INCIDENTAL if sizes else {"bytes", *_INCIDENTAL}
        plain = {key: _plain(each, sizes) for key, each in value.items() if key not in left_out}
        if "heap_bytes" in value:  # `instances` ranks these by the bytes that they retain.
            del plain["owners"]
            plain["classes"].sort(key=json.dumps)
        for key in plain.keys() & (_IN_ANY_ORDER if sizes else {"classes", *_IN_ANY_ORDER}):
            if isinstance(plain[key], list):
                plain[key].sort(key=json.dumps)
        return plain
    if isinstance(value, list):
        return [_plain(each, sizes) for each in value]
    return _NUMBERS.sub("", value) if isinstance(value, str) else value


def _run(change: Change) -> Run:
    variant = Variant("973.1", local_symbols=change.local_symbols)
    environment = {"FIXTURE_MALLOC": change.allocator}
    if change.all_registered:
        environment["ALL_REGISTERED"] = "1"
    if change.edits:
        with tempfile.TemporaryDirectory() as folder:
            change.write(Path(folder))
            library = Path(objc_cc(variant, "--print-runtime", folder).strip())
        environment["LD_LIBRARY_PATH"] = str(library.parent)
    answers = {}
    with debug(build(PROGRAM, variant), HOSTS[0], environment=environment) as session:
        for label in session.checkpoints():
            for question in QUESTIONS[label]:
                succeeded, text = session.attempt(f"objc {question} --json")
                answers[label, question] = (
                    json.loads(text) if succeeded else text.strip().splitlines()[-1]
                )
        return Run(session.output.lines, answers)


_run_once = functools.cache(_run)


def usual_run(change: Change) -> Run:
    """The same run, without the change."""
    return _run_once(replace(change, structure="", name="", edits=()))


def difference(expected, found, path: str = "") -> str | None:
    """Where two answers first differ."""
    if isinstance(expected, dict) and isinstance(found, dict):
        pairs = ((f".{key}", expected.get(key), found.get(key)) for key in {**expected, **found})
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        pairs = ((f"[{index}]", *pair) for index, pair in enumerate(zip(expected, found)))
    else:
        return None if expected == found else f"{path} is {found!s:.300}, not {expected!s:.300}"
    return next(filter(None, (difference(a, b, path + step) for step, a, b in pairs)), None)


def _gaps(answer: dict | str) -> list[str]:
    if isinstance(answer, str):
        return [answer]
    return [each["message"] for each in answer["warnings"] if each["kind"] != "caution"]


def _marks(run: Run) -> list:
    """What `doctor` said of each check and each root."""
    doctors = [answer for (_, question), answer in run.answers.items() if question == "doctor"]
    return [
        doctor
        if isinstance(doctor, str)
        else [each["ok"] for each in doctor["checks"]]
        + [each["source"] for each in doctor["roots"]]
        for doctor in doctors
    ]


@dataclass
class Verdicts:
    """The questions with each outcome, and why."""

    right: list[str] = field(default_factory=list)
    declined: list[str] = field(default_factory=list)
    needlessly: list[str] = field(default_factory=list)  # Declined, without needing the structure.
    wrong: list[str] = field(default_factory=list)


def judge(change: Change) -> Verdicts:
    usual, run = usual_run(change), _run(change)
    assert run.printed == usual.printed, f"{change} breaks the runtime itself"
    verdicts, has_new_gaps = Verdicts(), False
    for (label, question), answer in run.answers.items():
        if question == "doctor":
            continue
        expected, asked = usual.answers[label, question], f"{question} (at {label})"
        sizes = change.structure != "collections"  # Those changes make objects larger.
        differs = difference(_plain(expected, sizes), _plain(answer, sizes))
        gaps = _gaps(answer)
        has_new_gaps |= len(gaps) > len(_gaps(expected))
        if not differs and len(gaps) <= len(_gaps(expected)):
            verdicts.right.append(asked)
        elif not gaps or (isinstance(answer, str) and not _is_refusal(answer)):
            verdicts.wrong.append(f"{asked}: {differs}")
        elif may_decline(change.structure, question):
            verdicts.declined.append(f"{asked}: {gaps[0]}")
        else:
            verdicts.needlessly.append(f"{asked}: {gaps[0]}")
    if has_new_gaps and not change.per_object and _marks(usual) == _marks(run):
        verdicts.wrong.append("doctor: it shows nothing amiss, although commands decline")
    else:
        verdicts.right.append("doctor")
    return verdicts


def _is_refusal(error: str) -> bool:
    """An error declines only if it says that it could not look, and not that there is nothing."""
    return bool(re.search("unavailable|could not|cannot tell|cannot be|not everything", error))
