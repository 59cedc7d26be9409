"""`objc audit`."""

from __future__ import annotations

import re
import shlex
from argparse import Namespace
from itertools import zip_longest
from typing import TYPE_CHECKING

from objcscope.render import values
from objcscope.render.assoc import reference
from objcscope.render.page import Page, bad, bold, count, dim, notable, series

if TYPE_CHECKING:
    from objcscope.results import AuditResult, Finding

# Any other name could mean something to a shell or a debugger, so a suggestion leaves it out.
_PLAIN = re.compile(r"[A-Za-z_.][A-Za-z0-9_.:]*")
_SURENESS = {
    "certain": "It is a zombie, so this is certain.",
    "likely": "Its memory holds no object now. This is likely, unless the value was always "
    "a C pointer.",
    "possible": "Its memory is not mapped. This is possible: the value may never have "
    "been a pointer.",
}


def _subject(finding: Finding) -> str:
    if finding["selector"] is None:
        return finding["class"]
    return f"{values.sign(finding['side'])}[{finding['class']} {finding['selector']}]"


def _consequence(finding: Finding) -> str:
    first, *others = finding["owners"]
    kind, association = finding["kind"], finding["association"]
    if association:
        return (
            f"The object at {finding['addresses'][0]} holds {association['value']} under "
            f"{values.key(association['key_info'])} with ASSIGN, and that has been freed: the "
            f"getter returns a dangling pointer. {_SURENESS[finding['confidence']]}"
        )
    if kind == "duplicate-class":
        found = (
            f"The name finds the one in {finding['holds']}, but"
            if finding["holds"]
            else "The name finds only one, and"
        )
        return (
            f"{found} each image's code uses its own, so casts fail and categories and "
            "singletons are split."
        )
    differ = (
        " Their type encodings differ, so some callers pass or expect the wrong values."
        if finding["types_differ"]
        else ""
    )
    return {
        "shadowed": f"{first} wins, so no message reaches the method in {series(others)}.",
        "hides-inherited": f"{first} hides the method that {finding['class']} inherits from "
        f"{series(others)}.",
        "initialize-replaced": f"{first} replaces it, so the +initialize of "
        f"{series(others)} never runs.",
        "swizzled": f"The entry in {first} now runs "
        f"{finding['holds'] or 'code that it was not compiled with'}.",
        "association-cycle": "These hold each other, so none of them is ever freed.",
    }[kind] + differ


def _evidence(finding: Finding) -> str:
    kind, address, selector = finding["kind"], finding["addresses"][0], finding["selector"]
    plain = _PLAIN.fullmatch(finding["class"])
    if kind == "duplicate-class":
        return f"classes {finding['class']}" if plain else f"class {address}"
    if selector is None:
        return f"assoc {address}" if finding["association"] else f"object {address}"
    words = [
        "methods",
        finding["class"] if plain else address,
        "-c" if finding["side"] == "class" else "-i",
    ]
    words += ["-s", selector] if _PLAIN.fullmatch(selector) else []
    return " ".join([*words, "--inherited"] if kind == "hides-inherited" else words)


def _finding(page: Page, finding: Finding, sources: str) -> None:
    severity = {"high": bad, "medium": notable, "low": dim}[finding["severity"]](
        f"{finding['severity']:6}"
    )
    page.gap()
    page.line(f"{severity}  {finding['kind']}  {bold(_subject(finding))}")
    page.prose(_consequence(finding), 8)
    if finding["edges"]:
        page.table(
            (
                [
                    f"<{edge['holder_class']} {edge['holder']}>",
                    reference(edge),
                    f"→ {edge['held_class']}",
                ]
                for edge in finding["edges"]
            ),
            10,
        )
    elif not finding["association"]:
        extra = (
            finding["types"]
            if finding["types_differ"]
            else finding["addresses"]
            if finding["kind"] == "duplicate-class"
            else []
        )
        page.table(
            zip_longest(
                finding["owners"],
                [image or "no image" for image in finding["images"]],
                extra,
                fillvalue="",
            ),
            10,
        )
    page.line(
        dim(f"        see: {'objcscope' if sources else 'objc'} {_evidence(finding)}{sources}")
    )


def text(page: Page, result: AuditResult, args: Namespace) -> None:
    findings = result["findings"]
    kind = "new finding" if args.baseline else "finding"
    accepted = f"; {result['in_baseline']:,} in the baseline" if args.baseline else ""
    checked = (
        f"{count(result['classes_checked'], 'class', 'classes')} and "
        f"{count(result['methods_checked'], 'method')}"
    )
    page.line(
        bold(f"{count(len(findings), kind) if findings else f'No {kind}s'} in {checked}{accepted}")
    )
    flags = {
        "--core": [getattr(args, "core", None)],
        "--file": getattr(args, "file", None) or [],
        "--arch": [getattr(args, "arch", None)],
    }
    sources = "".join(
        f" {flag} {shlex.quote(each)}" for flag in flags for each in flags[flag] if each
    )
    for finding in findings:
        _finding(page, finding, sources)
    if result["methods_without_evidence"]:
        page.paragraph(
            f"{count(result['methods_without_evidence'], 'method')} could not be checked for "
            "swizzling: there is no symbol, matching file on disk or side table to compare with."
        )
    unseen = result["unseen_classes"]
    if unseen:
        more = [f"{len(unseen) - 3:,} more"] if len(unseen) > 4 else unseen[3:]
        page.paragraph(
            f"Categories on {series(unseen[:3] + more)} were checked only against each other: "
            "the classes' own methods are not in sight. An audit of the running app has them."
        )
    page.narrow(len(page.lines), "give -m IMAGE, or accept today's findings with --baseline")
