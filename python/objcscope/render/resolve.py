"""`objc resolve`, and the parts of it that `objc explain` shares."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from objcscope.render import values
from objcscope.render.page import Page, bad, bold, count, good, notable, series

if TYPE_CHECKING:
    from objcscope.results import Implementation, LookupStep, Resolution, ResolveResult

_MOST_OWNERS = 4


def runs(winner: Implementation) -> str:
    """What runs, by the name of its code."""
    if winner["owner"] == "cache":
        return f"{winner['symbol'] or winner['imp']} from the cache, which disagrees with the lists"
    if winner["replaced"]:
        return (
            f"{winner['holds'] or winner['symbol'] or winner['imp']}, swizzled into "
            f"{values.method(winner)}"
        )
    if winner["owner"] == "runtime":
        return f"{winner['symbol'] or winner['imp']}, added at run time"
    return (
        f"{values.sign(winner['side'])}[{winner['origin'] or winner['owner']} {winner['selector']}]"
    )


def _step(step: LookupStep) -> list[str]:
    name = step["class"] if step["side"] == "instance" else f"{step['class']} (metaclass)"
    missed = step["searched"][:-1] if step["found"] else step["searched"]
    parts = []
    if missed:
        parts.append(
            "not in "
            + (", ".join(missed) if len(missed) <= _MOST_OWNERS else count(len(missed), "list"))
        )
    if step["found"]:
        parts.append(good(f"found in {step['searched'][-1]}"))
    elif not step["seen"]:
        parts.append(notable("its own lists are out of sight"))
    return [name, "; ".join(parts) or "no lists"]


def steps(page: Page, result: Resolution, with_cache: bool) -> None:
    rows = [_step(step) for step in result["steps"]]
    cache = result["cache"]
    if with_cache:
        verdict = "miss"
        if cache and cache["agrees"] is False:
            verdict = bad(
                f"hit: {cache['imp']}, but the lists give {cache['expected'] or 'nothing'}"
            )
        elif cache:
            verdict = (
                "hit: forward it"
                if cache["forwards"]
                else f"hit: {cache['imp']}, as the lists give"
            )
        rows.insert(0, ["cache", verdict])
    page.gap()
    page.table([f"{number}.", *row] for number, row in enumerate(rows, 1))


def without_winner(page: Page, result: Resolution) -> None:
    custom = [each for each in result["fallbacks"] if not each["system"]]
    if result["fallbacks"]:
        page.paragraph("The runtime then tries these, in order:")
        page.table(
            [values.method(each), "" if each["system"] else notable("may handle it")]
            for each in result["fallbacks"]
        )
    if result["certain"] and not custom:
        page.paragraph(
            "Unless the system forwards it, sending it ends in `unrecognized selector sent to`."
        )
    hints = result["hints"]
    if not hints:
        return
    if hints["direct_function"]:
        page.paragraph(
            f"A function named {hints['direct_function']} exists but is in no list, as an "
            "objc_direct method is: compiled callers jump to it, and no message reaches it."
        )
    elif hints["other_side"]:
        other = hints["other_side"]
        page.paragraph(f"There is {values.method(other)}, on the {other['side']} side.")
    elif hints["implemented_by"]:
        page.paragraph(
            f"It is implemented by {series(hints['implemented_by'])}: is the receiver of the "
            "wrong class?"
        )
    elif hints["referenced_in"] and result["certain"]:
        page.paragraph(
            f"The selector is referenced in {series(hints['referenced_in'])} and implemented "
            "nowhere outside the system. Likely cause: a category's object file was left out of "
            "the link. A static library needs -ObjC or -force_load."
        )
    if hints["similar"]:
        page.paragraph(f"Similar selectors: {', '.join(hints['similar'])}")


def text(page: Page, result: ResolveResult, args: Namespace) -> None:
    asked = f"{values.sign(result['side'])}[{result['class']} {result['selector']}]"
    winner = result["winner"]
    if winner:
        page.prose(
            bold(f"{asked} {'runs' if result['certain'] else 'probably runs'} {runs(winner)}")
        )
        state = (
            ""
            if winner["attached"]
            else ", once its class is first used and the category is attached"
        )
        page.line(
            f"  {winner['imp']}" + (f" in {winner['image']}" if winner["image"] else "") + state
        )
    elif result["certain"]:
        page.line(bold(f"Nothing implements {asked}"))
    else:
        page.line(bold(f"{asked} is in none of the lists that can be seen"))
    steps(page, result, not result["prediction"])
    if result["shadowed"]:
        page.heading("Never reached")
        page.table(
            [
                values.method(each),
                each["imp"],
                each["image"] or "",
                f"merged from {each['origin']}" if each["origin"] else "",
            ]
            for each in result["shadowed"]
        )
    if not winner:
        without_winner(page, result)
