"""`objc methods`."""

from __future__ import annotations

from argparse import Namespace
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any, cast

from objcscope import coverage
from objcscope.commands.command import IMAGE, SIDES, Command, Option, Question, side_of
from objcscope.commands.operand import Operand
from objcscope.errors import Error
from objcscope.operands.subjects import Subject, as_class
from objcscope.render import values
from objcscope.render.page import (
    Page,
    bad,
    bold,
    columns,
    count,
    demangled,
    dim,
    folded,
    good,
    notable,
)
from objcscope.render.raw import records
from objcscope.source import Source, as_side

if TYPE_CHECKING:
    from objcscope.results import MethodInfo, MethodListInfo, MethodsResult, Side

_FOLD_ABOVE = 12
_LAST_COLUMN = 56  # A longer name pushes its own row, not all of them.
_WHEN_ATTACHED = "It is attached when its class is first used."


def selectors_in(result: MethodsResult) -> set[str]:
    return {method["selector"] for each in result["lists"] for method in each["methods"]}


def call(
    scope: Source,
    cls: Subject | None = None,
    *,
    side: Side | None = None,
    selector: str | None = None,
    image: str | None = None,
    inherited: bool = False,
    raw: bool = False,
) -> MethodsResult:
    """The method lists of one class, or of all. `selector` is a pattern, and may begin with + or -.

    Example:
        owners = [each["owner"] for each in scope.methods("Person", selector="-run")["lists"]]
    """
    from objcscope.operands import pasted
    from objcscope.operands.swift_selectors import SwiftName

    side = as_side(side)
    if selector and selector[0] in pasted.SIDES:
        side, selector = pasted.SIDES[selector[0]], selector[1:]
    wanted = selector and pasted.selector_in(selector)
    pattern = f"{wanted.base}*" if isinstance(wanted, SwiftName) else wanted
    result = scope.ask(COMMAND).methods(
        as_class(cls), side, pattern, image, inherited=inherited, raw=raw
    )
    if isinstance(wanted, SwiftName):
        chosen = wanted.among(selectors_in(result))
        for each in result["lists"]:
            each["methods"] = [one for one in each["methods"] if one["selector"] in chosen]
        result["lists"] = [each for each in result["lists"] if each["methods"] or each["error"]]
        if chosen != [wanted.usual]:
            coverage.warn(result, "caution", wanted.explanation(chosen))
    return result


def _query(scope: Source, args: Namespace) -> MethodsResult:
    if args.all == bool(args.operand):
        raise Error("give either a class or --all, as in `objc methods NSObject`")
    if args.all and args.inherited:
        raise Error("--inherited needs one class; --all lists the superclasses anyway")
    if args.all and not (args.json or args.selector or args.raw):
        with_bold = getattr(args, "is_terminal", True)
        listing = scope.ask(COMMAND).plain_listing(side_of(args), args.image, with_bold=with_bold)
        return cast("MethodsResult", {**listing, "records": []})
    return call(
        scope,
        args.operand,
        side=side_of(args),
        selector=args.selector,
        image=args.image,
        inherited=args.inherited,
        raw=args.raw,
    )


def _place(method: MethodInfo) -> str:
    return f" in {method['code_image']}" if method["code_image"] else ""


def _notes(method: MethodInfo, side: str) -> str:
    notes = []
    if method["origin"]:
        notes.append(f"merged from {method['origin']}")
    if method["replaced"]:
        code = method["holds"] or method["symbol"] or "other code"
        notes.append(notable(f"swizzled: runs {code}{_place(method)}"))
    if method["wins_over"]:
        notes.append(good(f"wins over {', '.join(folded(method['wins_over']))}"))
    if method["overridden"]:
        notes.append(dim(f"overridden by {method['shadowed_by']}"))
    elif method["shadowed"] and side == "class" and method["selector"] == "load":
        notes.append(f"behind {method['shadowed_by']}, but still called at load")
    elif method["shadowed"]:
        notes.append(bad(f"shadowed by {method['shadowed_by']}"))
    return demangled("   " + "; ".join(notes))


def _is_marked(method: MethodInfo) -> bool:
    return bool(method["shadowed"] or method["wins_over"] or method["replaced"] or method["origin"])


def _group(page: Page, lists: list[MethodListInfo], fold: bool, waiting: str) -> None:
    sign = values.sign(lists[0]["side"])
    shown = [
        [*filter(_is_marked, each["methods"])]
        if fold and each["system"] and len(each["methods"]) > _FOLD_ABOVE
        else each["methods"]
        for each in lists
    ]
    # Image names and addresses share one column.
    heads = [columns(demangled(f"  [{each['index']}] {each['owner']} ")) for each in lists]
    rows = [9 + len(method["selector"]) for methods in shown for method in methods]
    column = min(max(heads + rows), _LAST_COLUMN)
    for each, head, methods in zip(lists, heads, shown):
        page.line(
            f"  [{each['index']}] {bold(each['owner'])}{' ' * (column - head)}   "
            f"{each['image'] or 'made at run time'}{'' if each['attached'] else waiting}"
        )
        if each["error"]:
            page.prose(bad(each["error"]), 8)
        # Lists made at run time have no compiled name to differ from, so their code is named.
        unnamed = each["owner_kind"] == "runtime"
        page.lines += [
            f"        {sign}{method['selector'].ljust(column - 9)}  {method['imp']}"
            + (f"   {method['symbol'] or 'code'}{_place(method)}" if unnamed else "")
            + (_notes(method, each["side"]) if _is_marked(method) else "")
            for method in methods
        ]
        if hidden := len(each["methods"]) - len(methods):
            page.line(dim(f"        {count(hidden, 'method')} folded; --full shows them"))


def _nothing(result: MethodsResult, args: Namespace) -> str:
    name = result["class"]
    what = f"method that matches '{args.selector}'" if args.selector else "such method lists"
    subject = f"{name} has" if name else "There is" if args.selector else "There are"
    # A class, or a superclass, may have more in a library that was not given.
    where = " in these files" * result["prediction"]
    verdict = coverage.absence(
        result,
        f"{subject} no {what}{where}",
        f"No {what} {'was' if args.selector else 'were'} found{f' in {name}' if name else ''}",
    )
    advice = "; --inherited searches its superclasses too" if name and not args.inherited else ""
    return f"{verdict}{advice}."


def text(page: Page, result: MethodsResult, args: Namespace) -> None:
    name = result["class"]
    # core/listing/plain_listing.cpp has laid these out as _group would.
    pieces = groupby(cast(Any, result).get("plain", ()), itemgetter("before"))
    plain = {before: [each["text"] for each in group] for before, group in pieces}
    if not result["lists"] and not plain:
        page.prose(_nothing(result, args))
    elif result["loose_match"]:
        lead = coverage.absence_label(result, "No selector is", "No selector that was found is")
        page.line(f"{lead} exactly '{args.selector}'; these contain it.")
    waiting = "" if result["prediction"] else notable("   waiting")
    places = sorted({0, *plain})
    for start, end in zip(places, [*places[1:], None]):
        for piece in plain.get(start, ()):
            page.block(piece)
        for (cls, side), group in groupby(result["lists"][start:end], itemgetter("class", "side")):
            lists = list(group)
            page.heading(
                f"{cls}: {count(len(lists), f'{side} method list')}"
                + (", searched top to bottom" if len(lists) > 1 else "")
            )
            if name:
                page.gap()
            _group(page, lists, not (args.full or args.selector or args.image), waiting)
    if waiting and any(not each["attached"] for each in result["lists"]):
        when = "The runtime is attaching it now." if result["realized"] else _WHEN_ATTACHED
        page.paragraph(f"A waiting list is shown where it will land. {when}")
    records(page, result["records"], result["prediction"])
    page.narrow(page.height(), "give -s GLOB, -m IMAGE, -i or -c")


COMMAND = Command(
    name="methods",
    operand=Operand.ANY_CLASS,
    question=Question.METHODS,
    summary="Show a class's methods in the order they are searched.",
    details=(
        "Each list is named after its category, and each shadowed or swizzled method is "
        "marked. Categories that still wait for their class appear where they will land."
    ),
    examples=("Person -i", "self --inherited -s 'view*'", "--all -s run"),
    query=_query,
    text=text,
    options=(
        Option(("--all",), "every class, instead of CLASS"),
        *SIDES,
        Option(("-s", "--selector"), "only this selector, a pattern or any part of one", "GLOB"),
        IMAGE,
        Option(("--inherited",), "go on through the superclasses"),
        Option(("--full",), "do not fold long system lists"),
        Option(("--raw",), "also show the array of lists, and each list, field by field"),
    ),
    reads_files=True,
)
