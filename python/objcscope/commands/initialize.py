"""`objc initialize`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from objcscope.commands.command import IMAGE, Command, Question
from objcscope.commands.operand import Operand
from objcscope.operands.subjects import Subject, as_class
from objcscope.render.page import Page, bad, bold, count, notable, series
from objcscope.source import Source

if TYPE_CHECKING:
    from objcscope.results import InitializeEntry, InitializeResult, InitializeThread

_UNKNOWN = "a class that the backtrace does not single out"


def call(
    scope: Source, cls: Subject | None = None, *, image: str | None = None
) -> InitializeResult:
    """The state of +initialize for a class and its superclasses, or for all of the app's classes.

    `image` keeps to the classes that it defines or extends, or chooses among those of one name.

    Example:
        stuck = [each["id"] for each in scope.initialize()["threads"] if each["deadlocked"]]
    """
    return scope.ask(COMMAND).initialize(as_class(cls), image)


def _row(entry: InitializeEntry) -> list[str]:
    verb = {"uninitialized": "will run", "initializing": "runs", "initialized": "ran"}[
        entry["state"]
    ]
    notes = ["inherited"] if entry["inherited"] else []
    if entry["empty"]:
        notes.append("the empty one that the runtime gives a root class")
    elif entry["added_at_run_time"]:
        notes.append("added at run time")
    if entry["replaces"]:
        notes.append(bad(f"never runs: {series(entry['replaces'])}"))
    if entry["thread"] is not None:
        notes.append(f"thread {entry['thread']} is inside")
    state = notable(entry["state"]) if entry["state"] == "initializing" else entry["state"]
    return [
        entry["name"],
        state,
        f"{verb} +[{entry['runs']} initialize]" if entry["runs"] else "",
        "; ".join(notes),
    ]


def _thread(thread: InitializeThread, owners: dict[str | None, int]) -> str:
    parts = []
    if thread["inside"]:
        parts.append(
            "is initializing " + ", within ".join(name or _UNKNOWN for name in thread["inside"])
        )
    if thread["waiting"]:
        holder = owners.get(thread["waits_for"])
        parts.append(
            f"waits for {thread['waits_for'] or _UNKNOWN}"
            + (f", which thread {holder} is initializing" if holder else "")
        )
    return f"Thread {thread['id']} {' and '.join(parts)}."


def text(page: Page, result: InitializeResult, args: Namespace) -> None:
    classes, threads = result["classes"], result["threads"]
    stuck = [str(thread["id"]) for thread in threads if thread["deadlocked"]]
    if stuck:
        page.line(bad(f"Deadlock: threads {series(stuck)} each wait for another's +initialize"))
    elif result["class"] and classes:
        page.line(bold(f"{result['class']} is {classes[-1]['state']}; superclasses go first"))
    else:
        done = sum(each["state"] == "initialized" for each in classes)
        page.line(bold(f"{count(len(classes), 'class', 'classes')}, {done:,} initialized"))
    page.gap()
    page.table(map(_row, classes))
    owners: dict[str | None, int] = {
        name: thread["id"] for thread in threads for name in thread["inside"] if name
    }
    page.gap()
    for thread in threads:
        page.prose(_thread(thread, owners))
    unattended = any(each["state"] == "initializing" and each["thread"] is None for each in classes)
    if unattended and result["complete"]:
        page.paragraph(
            "A class whose own +initialize has returned stays initializing until its "
            "superclass's returns."
        )
    if result["class"] and classes and classes[-1]["state"] == "uninitialized":
        page.paragraph(
            "It has had no message yet. A direct call, as optimised Swift makes, does not count."
        )
    page.narrow(len(classes), "give a class" if args.image else "give a class, or -m IMAGE")


COMMAND = Command(
    name="initialize",
    operand=Operand.ANY_CLASS,
    question=Question.LAUNCH,
    summary="Show whose +initialize runs, and who waits for it.",
    details=(
        "It lists CLASS and its superclasses, starting from the top. With no CLASS, it lists "
        "every class outside the system, and any that is being initialized now."
    ),
    examples=("Person", ""),
    query=lambda scope, args: call(scope, args.operand, image=args.image),
    text=text,
    options=(IMAGE,),
)
