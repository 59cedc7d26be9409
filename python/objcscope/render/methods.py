"""`objc methods`."""

from __future__ import annotations

from argparse import Namespace
from itertools import groupby
from typing import TYPE_CHECKING

from objcscope.render import values
from objcscope.render.page import Page, bad, bold, count, dim, good, notable

if TYPE_CHECKING:
    from objcscope.results import MethodInfo, MethodListInfo, MethodsResult

_FOLD_ABOVE = 12
_WIDEST = 44


def _notes(method: MethodInfo, side: str) -> str:
    notes = []
    if method["origin"]:
        notes.append(f"merged from {method['origin']}")
    if method["replaced"]:
        notes.append(
            notable(f"swizzled: runs {method['holds'] or method['symbol'] or 'other code'}")
        )
    if method["wins_over"]:
        notes.append(good(f"wins over {', '.join(method['wins_over'])}"))
    if method["overridden"]:
        notes.append(dim(f"overridden by {method['shadowed_by']}"))
    elif method["shadowed"] and side == "class" and method["selector"] == "load":
        notes.append(f"behind {method['shadowed_by']}, but still called at load")
    elif method["shadowed"]:
        notes.append(bad(f"shadowed by {method['shadowed_by']}"))
    return "   " + "; ".join(notes)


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
    width = min(
        max((len(method["selector"]) for methods in shown for method in methods), default=0),
        _WIDEST,
    )
    for each, methods in zip(lists, shown):
        state = "" if each["attached"] else waiting
        page.line(
            f"  [{each['index']}] {bold(each['owner'])}   {each['image'] or 'made at run time'}{state}"
        )
        if each["error"]:
            page.prose(bad(each["error"]), 8)
        # Lists made at run time have no compiled name to differ from, so their code is named.
        unnamed = each["owner"] == "runtime"
        page.lines += [
            f"        {sign}{method['selector']:{width}}  {method['imp']}"
            + (f"   {method['symbol']}" if unnamed and method["symbol"] else "")
            + (_notes(method, each["side"]) if _is_marked(method) else "")
            for method in methods
        ]
        if len(methods) < len(each["methods"]):
            page.line(
                dim(
                    f"        {count(len(each['methods']) - len(methods), 'method')} folded; --full shows them"
                )
            )


def text(page: Page, result: MethodsResult, args: Namespace) -> None:
    name = result["class"]
    if not result["lists"]:
        what = (
            f"no method that matches '{args.selector}'" if args.selector else "no such method lists"
        )
        page.line(
            f"{name} has {what}{'' if args.inherited else '; --inherited searches its superclasses too'}."
            if name
            else f"There is {what}."
        )
    waiting = "" if result["prediction"] else notable("   waiting")
    for (cls, side), group in groupby(result["lists"], lambda each: (each["class"], each["side"])):
        lists = list(group)
        page.heading(
            f"{cls}: {count(len(lists), f'{side} method list')}"
            + (", searched top to bottom" if len(lists) > 1 else "")
        )
        if name:
            page.gap()
        _group(page, lists, not (args.full or args.selector or args.image), waiting)
    if waiting and any(not each["attached"] for each in result["lists"]):
        page.paragraph(
            "A waiting list is shown where it will land. It is attached when its class is first used."
        )
    page.narrow(len(page.lines), "give -s GLOB, -m IMAGE, -i or -c")
