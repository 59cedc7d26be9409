"""What each finding means, in words that every format of the audit shares."""

from __future__ import annotations

import re
from argparse import Namespace
from collections import Counter
from typing import TYPE_CHECKING

from objcscope import gate
from objcscope.render import contracts, values
from objcscope.render.page import count, folded, series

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


def subject(finding: Finding) -> str:
    if finding["selector"] is None:
        return finding["class"]
    return f"{values.sign(finding['side'])}[{finding['class']} {finding['selector']}]"


def owners(finding: Finding) -> list[str]:
    """With the image of each that has a namesake, and the class of a list made at run time."""
    names, images = finding["owners"], finding["images"]
    uses = Counter(names)
    return [
        f"the list added to {finding['class']} at run time"
        if name == "runtime" and finding["kind"] != "hides-inherited"
        else "a list added to a superclass at run time"
        if name == "runtime"
        else f"{name} in {image}"
        if uses[name] > 1 and image
        else name
        for name, image in zip(names, images)
    ]


def _from(name: str, image: str | None) -> str:
    return f"{name} from {image}" if image else name


def consequence(finding: Finding) -> str:
    if finding["contract"]:
        return contracts.consequence(finding, finding["contract"])
    first, *rest = owners(finding)
    others = folded(rest)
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
    if kind == "retain-cycle":
        hold = "hold" if finding["confidence"] == "certain" else "seem to hold"
        if finding["severity"] == "low":
            return f"These {hold} each other. They are in use, and leak unless the cycle is broken."
        return f"These {hold} each other, and nothing in use holds them, so they have leaked."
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
        "swizzled": f"The entry in {_from(finding['owners'][0], finding['images'][0])} now runs "
        f"{_from(finding['holds'] or 'other code', finding['code_image'])}.",
        "association-cycle": "These hold each other, so none of them is ever freed.",
    }[kind] + differ


def evidence(finding: Finding) -> str:
    kind, address, selector = finding["kind"], finding["addresses"][0], finding["selector"]
    plain = _PLAIN.fullmatch(finding["class"])
    if kind == "duplicate-class":
        return f"classes {finding['class']}" if plain else f"class {address}"
    if kind == "retain-cycle":
        return f"holders {address}"
    if finding["contract"]:
        name, protocol = finding["class"] if plain else address, finding["contract"]["protocol"]
        if protocol and _PLAIN.fullmatch(protocol):
            return f"protocol {protocol} {name}"
        if kind != "signature-mismatch":
            return f"class {name}"
    if selector is None:
        return f"assoc {address}" if finding["association"] else f"object {address}"
    words = [
        "methods",
        finding["class"] if plain else address,
        "-c" if finding["side"] == "class" else "-i",
    ]
    words += ["-s", selector] if _PLAIN.fullmatch(selector) else []
    inherited = kind in ("hides-inherited", "signature-mismatch")
    return " ".join([*words, "--inherited"] if inherited else words)


def verdict(result: AuditResult, args: Namespace) -> str:
    """The report's first line."""
    kind = "new finding" if args.baseline else "finding"
    found = count(len(result["findings"]), kind) if result["findings"] else f"No {kind}s"
    checked = (
        f"{count(result['classes_checked'], 'class', 'classes')} and "
        f"{count(result['methods_checked'], 'method')}"
    )
    accepted = f"; {result['in_baseline']:,} in the baseline" if args.baseline else ""
    if result["complete"]:
        return f"{found} in {checked}{accepted}"
    unread = count(len(gate.unread(result)), "part")
    return f"Incomplete: {unread} could not be read. {found} in the other {checked}{accepted}"
