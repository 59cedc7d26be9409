"""`objc holders`."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from typing import TYPE_CHECKING, cast

from objcscope import coverage
from objcscope.commands.command import DOT, IMAGE, Command, Question
from objcscope.commands.operand import Operand
from objcscope.operands.subjects import Subject, as_object
from objcscope.render import heap
from objcscope.render.heap_graph import Picture
from objcscope.render.page import Page, bold, count, dim
from objcscope.render.remedies import remedy
from objcscope.render.suggest import command_line
from objcscope.source import Source

if TYPE_CHECKING:
    from objcscope.results import HoldersResult, Leak, RetainCycle, RootPath

_MOST_WAYS = 6
_MOST_REFERRERS = 20
_MOST_REMEDIES = 40


def call(scope: Source, obj: Subject, *, image: str | None = None) -> HoldersResult:
    """What keeps an object alive, or the instances of a class and its subclasses.

    `image` keeps to the instances of the classes that it defines.

    Example:
        roots = [each["root"] for each in scope.holders("person")["paths"]]
    """
    return scope.ask(COMMAND).holders(as_object(obj), image, stale_words=True)


def _query(scope: Source, args: Namespace) -> HoldersResult:
    """Beside a sure holder only the JSON gives words that may be stale, which take long to find."""
    return scope.ask(COMMAND).holders(as_object(args.operand), args.image, stale_words=args.json)


def _paths(result: HoldersResult) -> list[RootPath]:
    """Where a cycle explains an object, a word that may be stale is named along with the cycle."""
    in_cycle = any(each["from_cycle"] for each in result["leaked"])
    explained = sum(each["count"] for each in result["leaked"]) + sum(
        each["count"] for each in result["paths"] if each["in_use"]
    )
    beside = in_cycle and explained == result["count"]
    return [each for each in result["paths"] if each["in_use"] or not beside]


def _subject(result: HoldersResult) -> str:
    name = heap.noun(result["class"])
    if result["address"]:
        ways: list[RootPath | Leak] = [*result["paths"], *result["leaked"]]
        return (
            f"{heap.noun(result['class'], ways[0]['source'] if ways else None)} {result['address']}"
        )
    number = count(result["count"], f"instance of {name}", f"instances of {name}")
    return number if result["exact"] else f"About {number}"


def _at_stake(result: HoldersResult) -> str:
    who, own = ("It keeps", "itself") if result["count"] == 1 else ("They keep", "themselves")
    about = "" if result["exact"] else "about "
    return f"{who} {about}{heap.size(result['retained_bytes'])} alive, {own} included."


def _cause(way: RootPath | Leak, result: HoldersResult, many: bool) -> str:
    be, them = ("are", "them") if many else ("is", "it")
    if "root_info" in way and way.get("in_use"):
        return f"{be} held from {way.get('root')}"
    if "root_info" in way:
        return f"{be} reached only from {way.get('root')}, which may be stale"
    if way.get("from_cycle"):
        place = "by" if way["edges"] else "in"
        alone = coverage.absence_label(result, f", and nothing in use holds {them}", "")
        return f"{be} kept alive {place} a retain cycle{'' if way.get('reached') else alone}"
    if way.get("reached"):
        return f"{be} alive, and no sure holder was found"
    sure = "held only by something that has leaked itself"
    sure = sure if way["edges"] else f"alive, though nothing holds {them}"
    return f"{be} {coverage.absence_label(result, sure, 'held from no place that could be found')}"


def _doubt(leak: Leak) -> str:
    root, number = leak["reached_from"], leak["reached"]
    if not root:
        return ""
    if leak["count"] == 1:
        return f" It is reached from {root['description']}, which may or may not hold it."
    who = (
        "They are"
        if number == leak["count"]
        else f"{number:,} of them {'are' if number > 1 else 'is'}"
    )
    them = "them" if number > 1 else "it"
    return f" {who} reached from {root['description']}, which may or may not hold {them}."


def _way(page: Page, way: RootPath | Leak, result: HoldersResult, alone: bool) -> None:
    many, name = way["count"] > 1, heap.noun(way["class"], way["source"])
    example = f", such as a {name}," * (way["class"] != result["class"])
    who = f"{way['count']:,} of them{example}" if many else f"One {name}"
    who = _subject(result) if alone else who
    sentence = f"{who} {_cause(way, result, many)}."
    doubt = _doubt(cast("Leak", way)) if "from_cycle" in way else ""
    page.paragraph((bold(sentence) if alone else sentence) + doubt)
    if alone:
        page.prose(_at_stake(result))
    end = f"{name} {way['address']}"
    if way["edges"] or not way.get("from_cycle"):
        root = way.get("root")
        heap.chain(page, str(root) if root else None, way["edges"], end)
    if typed := heap.path(way["edges"]):
        page.gap()
        page.line(dim(f"  As one path: {command_line('objc object', typed)}"))
    if timer := way.get("to_invalidate"):
        page.paragraph(
            f"The {timer} is likely to hold on until it is sent -invalidate. Making your own "
            "reference to it weak does not stop it."
        )
    if way.get("from_cycle") is False and not way.get("reached") and result["complete"]:
        page.paragraph(
            f"Nothing holds {'the first of these' if way['edges'] else 'it'}, so it was retained "
            "more often than it was released, as by CFRetain or __bridge_retained. Or the "
            "pointer to it is disguised."
        )


def _cycles(page: Page, cycles: list[RetainCycle], introduced: bool = False) -> None:
    for index, each in enumerate(cycles[:_MOST_WAYS]):
        if index and each["in_use"] == cycles[index - 1]["in_use"]:
            page.paragraph("Another cycle, which must be broken too:")
        elif each["in_use"] and each["remedy"] == "invalidate":
            page.paragraph("There is also a retain cycle:")
        elif each["in_use"] and each["certain"]:
            page.paragraph("There is also a retain cycle, which would leak even without that:")
        elif each["in_use"]:
            page.paragraph("There is also a retain cycle, if each conservative reference retains:")
        elif index or not introduced:
            page.paragraph("The cycle:")
        heap.cycle(page, each)
        page.paragraph(remedy(each))
    if rest := cycles[_MOST_WAYS:]:
        page.paragraph(f"{count(len(rest), 'more cycle')} must be broken too; --json has each.")
        page.gap()
        for advice in list(dict.fromkeys(map(remedy, rest)))[:_MOST_REMEDIES]:
            page.prose(advice.replace("To break it,", "-", 1), 2, 2)


def _referrers(page: Page, result: HoldersResult) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    everything = result["referrers"]
    # Nearly every object has a stale word somewhere, which matters only if no sure root holds it.
    in_doubt = not all(each["in_use"] for each in result["paths"])
    solid = [e for e in everything if in_doubt or not e["from_root"] or not e["conservative"]]
    for each in solid or everything:
        is_root = each["from_root"]
        stale = ", which may be stale" * (is_root and each["conservative"])
        is_one = result["address"] and not is_root and int(each["holder"], 16)
        address = each["holder"] if is_one else ""
        # One entry's index or key would not be true of the others.
        entries = each["count"] > 1 and each["kind"] in ("element", "value")
        how = f"{each['class']}, as an entry" if entries else heap.step(each)
        counts[how + stale, address] += each["count"]
    if counts:
        page.heading("direct references")
    page.table(
        [f"{number:,} ×" if number > 1 else "", *row]
        for row, number in list(counts.items())[:_MOST_REFERRERS]
    )
    if len(counts) > _MOST_REFERRERS:
        page.line(dim(f"  and {len(counts) - _MOST_REFERRERS:,} more, in --json"))
    if result["referrers_left_out"]:
        page.line(
            dim(f"  and {result['referrers_left_out']:,} more; give one object to see its own")
        )


def text(page: Page, result: HoldersResult, args: Namespace) -> None:
    if not result["count"]:
        none = f"No instance of {result['class']}" + (f" from {args.image}" if args.image else "")
        page.prose(bold(coverage.absence(result, f"{none} is alive", f"{none} was found") + "."))
        return
    paths = _paths(result)
    ways: list[RootPath | Leak] = [*result["leaked"], *paths]
    alone = len(ways) == 1 and not result["objects_left_out"]
    if not alone:
        page.line(bold(f"{_subject(result)} {'is' if result['count'] == 1 else 'are'} alive."))
        page.prose(_at_stake(result))
    cycles = result["cycles"]
    for way in ways[:_MOST_WAYS]:
        _way(page, way, result, alone)
        start = way["edges"][0]["holder"] if way["edges"] else way["address"]
        knots = {e["knot"] for e in cycles if way.get("from_cycle") and start in e["objects"]}
        own = [each for each in cycles if each["knot"] in knots]
        cycles = [each for each in cycles if each["knot"] not in knots]
        _cycles(page, own, introduced=not way["edges"])
    others = sum(each["count"] for each in ways[_MOST_WAYS:]) + result["objects_left_out"]
    if others:
        page.paragraph(dim(f"{others:,} more are held in other ways; see --json, or give one."))
    _cycles(page, cycles)
    _referrers(page, result)
    shown = [edge for way in ways[:_MOST_WAYS] for edge in way["edges"]]
    shown += [edge for each in result["cycles"] for edge in each["edges"]]
    heap.glossary(page, [*shown, *result["referrers"]])


def dot(result: HoldersResult) -> str:
    picture = Picture(f"What keeps {_subject(result)} alive")
    for cycle in result["cycles"][:_MOST_WAYS]:
        picture.cycle(cycle)
    paths = _paths(result)[:_MOST_WAYS]
    ways: list[RootPath | Leak] = [*result["leaked"][:_MOST_WAYS], *paths]
    for way in ways:
        picture.edges(way["edges"])
        picture.object(way["address"], way["class"])
        picture.mark(way["address"], f"{way['count']:,} held this way")
    for path in paths:
        start = path["edges"][0]["holder"] if path["edges"] else path["address"]
        picture.root(path["root"], start, path["in_use"])
    return picture.finish()


COMMAND = Command(
    name="holders",
    operand=Operand.OBJECT_OR_CLASS,
    question=Question.HEAP,
    summary="Say what keeps an object alive, or the instances of a class.",
    details=(
        "It gives the shortest chain of references from a global, a variable or an autorelease "
        "pool, or else the retain cycles that are to blame, and then each direct reference. "
        "It also says how many bytes would be freed with the objects. "
        "Instances that are held in the same way are shown once. "
        "With -m, only instances of that image's classes count."
    ),
    examples=("ChatViewController", "self", "0x600000c04030 --dot --output holders.dot"),
    query=_query,
    text=text,
    options=(IMAGE, DOT),
    other_form=lambda result, args: dot(result) if args.dot else None,
)
