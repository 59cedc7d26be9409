"""Runs a command: query, then present. Nothing that happens in here may escape into a debugger."""

from __future__ import annotations

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import islice
from typing import Any, NamedTuple

from objcscope.commands import arguments, progress
from objcscope.commands.command import Command
from objcscope.errors import Error
from objcscope.render.page import Page, printable
from objcscope.source import Source

HELP_FLAGS = frozenset({"-h", "--help"})
_JSON_BATCH = 100
_TOKEN_BATCH = 50_000


class Outcome(NamedTuple):
    text: str
    failed: bool = False
    kind: str = ""  # Of a failure: an Error's, or "interrupted" or "internal".
    document: str = ""  # What a failure prints under --json, besides its message.


def error_document(failure: Outcome) -> str:
    import json

    error = {"kind": failure.kind, "message": failure.text}
    return json.dumps({"schema": 1, "complete": False, "error": error}) + "\n"


@contextmanager
def without_collection() -> Iterator[None]:
    """A large result is millions of containers and no cycle; scanning them triples the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def check_output(command: Command, args: Namespace) -> None:
    """Refuses an --output that would destroy an input. It is for before the work begins."""
    if args.output:
        from objcscope.storage import guards

        sources = [getattr(args, "core", None), *(getattr(args, "file", None) or [])]
        guards.spare_inputs(args.output, filter(None, [*sources, *command.inputs(args)]))


def query(command: Command, args: Namespace, scope: Source, interrupted: Callable[[], bool]) -> Any:
    scope.runtime = args.runtime
    scope.roots = arguments.roots(args)
    with progress.reporting(interrupted) as scope.progress:
        return command.query(scope, args)


def _json(result: Any, indented: bool) -> Iterator[str]:
    """In pieces, because nothing can interrupt one call of `dumps`."""
    import json

    if indented:
        tokens = json.JSONEncoder(indent=2).iterencode(result)
        yield from iter(lambda: "".join(islice(tokens, _TOKEN_BATCH)), "")
        yield "\n"
        return
    dumps = json.JSONEncoder(check_circular=False).encode
    for index, (key, value) in enumerate(result.items()):
        yield f"{', ' if index else '{'}{dumps(key)}: "
        if not isinstance(value, list) or len(value) <= _JSON_BATCH:
            yield dumps(value)
            continue
        for start in range(0, len(value), _JSON_BATCH):
            yield ", " if start else "["
            yield dumps(value[start : start + _JSON_BATCH])[1:-1]
        yield "]"
    yield "}\n"


def _render(
    command: Command, args: Namespace, result: Any, colour: bool, poll: Callable[[], None]
) -> Iterable[str]:
    if args.json:
        if not args.stats:  # They differ from run to run, which would spoil a diff.
            result = {key: result[key] for key in result if key not in ("reads", "bytes_read")}
        return _json(result, command.indents_json)
    other_form = command.other_form(result, args)
    if other_form is not None:
        if getattr(args, "dot", False):
            from objcscope.render.graph import with_notice

            return [with_notice(other_form, result)]
        return [other_form]
    page = Page(poll)
    command.text(page, result, args)
    page.footer(result, args.stats)
    return page.pieces(colour and not os.environ.get("NO_COLOR"))


@contextmanager
def _polling(interrupted: Callable[[], bool]) -> Iterator[Callable[[], None]]:
    with progress.reporting(interrupted) as report:

        def poll() -> None:
            if not report("laying out the text", 0, 0):
                raise KeyboardInterrupt

        yield poll


def present_in_pieces(
    command: Command, args: Namespace, result: Any, colour: bool
) -> Iterable[str]:
    """As `present`, for a shell, which need never hold the whole of a long text."""
    if args.output:
        return [present(command, args, result, colour)]
    with _polling(lambda: False) as poll:
        return _render(command, args, result, colour, poll)


def present(
    command: Command,
    args: Namespace,
    result: Any,
    colour: bool,
    interrupted: Callable[[], bool] = lambda: False,
) -> str:
    """The text to print, once any --output file has been written."""

    def rendered(colour: bool) -> str:
        pieces = []
        with _polling(interrupted) as poll:
            for piece in _render(command, args, result, colour, poll):
                pieces.append(piece)
                poll()
        return "".join(pieces)

    if not args.output:
        return rendered(colour)
    from objcscope.storage import atomic, guards

    if not getattr(args, "allow_incomplete", False):
        guards.spare_whole(args.output, result)
    text = command.stored_form(result) if command.stored_form else rendered(False)
    atomic.write(args.output, text.encode(errors="surrogateescape"))
    if atomic.descriptor_named(args.output) == 1:
        return ""
    if command.stored_form and not args.json:
        return rendered(colour)
    return f"Wrote {printable(args.output)}\n"


def guarded(work: Callable[[], str], collects: bool = False) -> Outcome:
    """Turns any failure into one line. Even SystemExit would take LLDB down with it.

    `collects` leaves the garbage collector on, for work that may last as long as a program does.
    """
    try:
        with nullcontext() if collects else without_collection():
            return Outcome(work())
    except Error as error:
        message, kind = str(error), error.kind
    except KeyboardInterrupt:
        message = kind = "interrupted"
    except BaseException as error:
        if os.environ.get("OBJCSCOPE_TRACEBACK"):
            sys.excepthook(type(error), error, error.__traceback__)
        message = (
            f"objcscope has a bug ({error!r}); please report it with the output of `objc doctor`"
        )
        kind = "internal"
    return Outcome(printable(message), True, kind)


def run_line(
    prefix: str,
    command: Command,
    line: str,
    scope: Source,
    colour: bool,
    interrupted: Callable[[], bool],
) -> Outcome:
    """One command as typed at a debugger's prompt."""

    def work() -> str:
        words = arguments.split(line)
        if HELP_FLAGS.intersection(words):
            return f"{command.summary}\n\n{command.help(prefix)}\n"
        args = arguments.parse(prefix, command, words)
        check_output(command, args)
        return present(command, args, query(command, args, scope, interrupted), colour, interrupted)

    outcome = guarded(work)
    if outcome.failed and "--json" in line.split():
        return outcome._replace(document=error_document(outcome))
    return outcome
