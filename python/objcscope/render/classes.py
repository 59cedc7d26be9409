"""`objc classes`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from objcscope.render import values
from objcscope.render.page import Page, bold, count

if TYPE_CHECKING:
    from objcscope.results import ClassesResult


def text(page: Page, result: ClassesResult, args: Namespace) -> None:
    classes = result["classes"]
    if not classes and args.operand:
        wider = f"*{args.operand.strip('*')}*"
        advice = f" Try a pattern such as '{wider}'." if wider != args.operand else ""
        page.line(f"No class matches '{args.operand}'.{advice}")
        return
    realized = sum(each["realized"] for each in classes)
    page.line(bold(f"{count(len(classes), 'class', 'classes')}, {realized:,} realized"))
    page.gap()
    page.table(
        [
            each["name"],
            each["address"],
            each["image"] or "",
            "realized" if each["realized"] else "unrealized",
            values.class_notes(each),
        ]
        for each in classes
    )
    page.narrow(len(classes), "give a pattern such as 'My*', or -m IMAGE")
