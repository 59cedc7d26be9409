"""Chains of references, retain cycles and counts of objects, as text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, groupby, takewhile
from typing import TYPE_CHECKING

from objcscope.render.page import Page, count, dim
from objcscope.render.suggest import is_inert

if TYPE_CHECKING:
    from objcscope.results import ClassCount, Edge, MemoryOwner, RetainCycle

_MOST_STEPS = 16
_MOST_CLASSES = 20
_MOST_OWNERS = 8
_CLOSURE = "(Swift closure)"


def size(number: int) -> str:
    if number < 10_000:
        return f"{number:,} B"
    return f"{number / 2**10:,.0f} KiB" if number < 10 * 2**20 else f"{number / 2**20:,.0f} MiB"


def noun(cls: str, source: str | None = None) -> str:
    """`source` is where it is written, if it is a block or a closure."""
    name = "closure" if cls == _CLOSURE else re.sub(r"^__NS\w+Block__$", "block", cls)
    return f"{name} at {source}" if source and name != cls else name


def holder_noun(edge: Edge) -> str:
    return noun(edge["holder_class"], edge["source"])


def block_name(edge: Edge) -> str:
    """Clang names a block's code after the function that it is written in."""
    match = re.fullmatch(r"__\d*(.+?)_block_invoke[_.\d]*", edge["block"] or "")
    name = f"block in {match[1]}" if match else f"block {edge['block'] or ''}".rstrip()
    return f"{name}, {edge['source']}," if edge["source"] else name


def is_by_closure(edge: Edge) -> bool:
    return edge["by_closure"] or edge["holder_class"] == _CLOSURE


def _closure_name(edge: Edge) -> str:
    name = f"a closure in {edge['function']}" if edge["function"] else "a closure"
    return f"{name}, {edge['source']}," if edge["source"] else name


def captured(edge: Edge) -> str:
    """Without debug info, only its offset in the block is known. Swift records no names."""
    if edge["held_class"].startswith("(") and edge["via"].startswith("+"):
        return "a closure" if edge["held_class"] == _CLOSURE else "a pointer"
    if is_by_closure(edge):
        return f"{'a variable with ' * edge['by_reference']}a {noun(edge['held_class'])}"
    if edge["via"].startswith("+"):
        return f"{'a __block variable with ' * edge['by_reference']}a {noun(edge['held_class'])}"
    return f"{'the __block variable ' * edge['by_reference']}{edge['via']}"


def step(edge: Edge) -> str:
    """The holder, and the part of it that holds."""
    holder, via, kind = edge["holder_class"], edge["via"], edge["kind"]
    if edge["from_root"]:
        return via
    if kind == "capture" and is_by_closure(edge):
        text = f"{_closure_name(edge)} captures {captured(edge)}"
    elif kind == "capture" and noun(holder) == "block":
        text = f"{block_name(edge)} captures {captured(edge)}"
    elif kind == "association":
        text = f"{noun(holder)}, by its association {via}"
    elif holder == "(memory)":
        text = f"word {via} of the malloc block at {edge['holder']}"
    elif via in ("key", "member"):
        text = f"{holder}, as a {via}"
    else:
        text = holder + ("." if kind == "ivar" else "") + via
    if kind != "capture" and edge["by_closure"]:
        text += f", where {_closure_name(edge)} captures {captured(edge)}"
    return text + " (conservative)" * edge["conservative"]


def _steps(edges: Sequence[Edge]) -> Iterator[str]:
    for text, group in groupby(edges, step):
        times = sum(1 + each["skipped"] for each in group)
        yield text if times == 1 else f"{text}, {times:,} times over"


def chain(page: Page, start: str | None, edges: Sequence[Edge], end: str) -> None:
    """One line a step, each pointing at the next."""
    steps = list(_steps(edges))
    if len(steps) > _MOST_STEPS:
        total = sum(1 + each["skipped"] for each in edges)
        steps[8:-4] = [f"… ({total:,} references in all)"]
    first, *rest = filter(None, [start, *steps, end])
    page.gap()
    page.prose(first, 2, 6)
    for each in rest:
        page.prose(f"→ {each}", 4, 4)


def _as_typed(edge: Edge) -> str | None:
    """The step as it follows its holder in an argument, if it can."""
    via, kind = edge["via"], edge["kind"]
    is_plain = not (edge["conservative"] or edge["by_reference"] or is_by_closure(edge))
    if not is_plain or edge["skipped"] or via.endswith("...") or "?" in via or not is_inert(via):
        return None
    if kind == "ivar":
        return ("." if edge["swift"] else "->") + via if via[0] not in "+[" else None
    if kind == "capture":
        return None if edge["swift"] else via if via[0] == "+" else f"->{via}"
    if kind == "association":
        # On a collection, a subscript means an entry.
        return None if re.match(r"__NS\w*(Array|Dict|Set)", edge["holder_class"]) else f"[{via}]"
    return via if kind in ("element", "value") and via[0] == "[" else None


def path(edges: Sequence[Edge]) -> str | None:
    """As much of the chain's end as one argument can spell, if that is more than a step."""
    steps = list(takewhile(bool, map(_as_typed, reversed(edges))))[:_MOST_STEPS]
    if len(steps) < 2:
        return None
    typed = edges[-len(steps)]["holder"] + "".join(filter(None, reversed(steps)))
    return typed if is_inert(typed) else None


def cycle(page: Page, found: RetainCycle) -> None:
    first = found["edges"][0]
    chain(page, None, found["edges"], f"back to {holder_noun(first)} {first['holder']}")


def glossary(page: Page, edges: Iterable[Edge]) -> None:
    if any(each["conservative"] and not each["from_root"] for each in edges):
        page.paragraph(
            dim(
                "A conservative reference is a pointer that was found by scanning memory. Nothing "
                "records whether it retains."
            )
        )


def _aligned(column: Sequence[str]) -> list[str]:
    width = max(map(len, column), default=0)
    return [each.rjust(width) for each in column]


def class_name(counted: ClassCount) -> str:
    lines = counted["sources"]
    return f"{counted['name']}, as at {lines[0]}" if lines else counted["name"]


def census(page: Page, classes: Sequence[ClassCount], most: int = _MOST_CLASSES) -> None:
    shown = classes[:most]
    numbers = [
        ["count", *(f"{each['count']:,}" for each in shown)],
        ["own size", *(size(each["bytes"]) for each in shown)],
    ]
    if all(each["retained_bytes"] is not None for each in shown):
        numbers.append(["keeps", *(size(each["retained_bytes"] or 0) for each in shown)])
    names = [("", ""), *((class_name(each), each["image"] or "") for each in shown)]
    page.table([*row, *name] for *row, name in zip(*map(_aligned, numbers), names))
    if len(classes) > most:
        page.line(
            dim(f"  and {count(len(classes) - most, 'more class', 'more classes')}, in --json")
        )


def worth_showing(everyone: Sequence[MemoryOwner], heap_bytes: int) -> list[int]:
    """The indices of the largest owners: the first, and any other with a hundredth of the heap."""
    whole = [index for index, each in enumerate(everyone) if each["part_of"] is None]
    large = [index for index in whole[1:] if everyone[index]["retained_bytes"] * 100 >= heap_bytes]
    return [*whole[:1], *large][:_MOST_OWNERS]


def owners(page: Page, everyone: Sequence[MemoryOwner], shown: Sequence[int]) -> None:
    rows = []
    for index in shown:
        owner = everyone[index]
        rows.append((size(owner["retained_bytes"]), owner["description"]))
        for part in (each for each in everyone if each["part_of"] == index):
            own = dropwhile(owner["steps"].__contains__, part["steps"])
            rows.append(("", f"of which {size(part['retained_bytes'])}: {' → '.join(own)}"))
    width = max((len(space) for space, _ in rows), default=0)
    page.gap()
    for space, words in rows:
        indent = 2 + width - len(space) if space else 4 + width
        page.prose(f"{space}  {words}".lstrip(), indent, len(space) + 4)
