"""Takes out of a snapshot whatever differs between two runs of one program."""

from __future__ import annotations

import json
import re
from collections import Counter
from itertools import groupby
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from objcscope.results import SavedClass, SnapshotResult

# Libraries that make a subclass for each object put its address or a UUID in the name, and Swift
# names a type that is local to a function after the address of its descriptor.
_UUID = r"[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}"
_ADDRESS = r"0x[0-9a-f]{5,}|(?<![0-9a-z])(?=[a-f]*[0-9])[0-9a-f]{9,16}(?![0-9a-z])"


def without_addresses(text: str) -> str:
    return re.sub(f"(?i){_ADDRESS}", "<address>", re.sub(f"(?i){_UUID}", "<uuid>", text))


def _name(name: str, image: str | None) -> str:
    return without_addresses(name) if image is None or "$" in name or "<" in name else name


def _settle(cls: SavedClass) -> None:
    was, cls["name"] = cls["name"], _name(cls["name"], cls["image"])
    if cls["superclass"]:
        cls["superclass"] = _name(cls["superclass"], cls["superclass_image"])
    for each in cls["lists"]:
        if was != cls["name"]:
            each["owner"] = each["owner"].replace(was, cls["name"])
        if each["kind"] == "runtime":
            each["selectors"] = sorted(set(map(without_addresses, each["selectors"])))
            by_name = {without_addresses(one["selector"]): one for one in each["swizzles"]}
            each["swizzles"] = [{**by_name[name], "selector": name} for name in sorted(by_name)]


def _in_order(classes: list[SavedClass]) -> list[SavedClass]:
    """Of classes that are alike in every way, one stands for all."""

    def key(cls: SavedClass) -> tuple[str, str]:
        return cls["name"], cls["image"] or ""

    ordered: list[SavedClass] = []
    for _, group in groupby(sorted(classes, key=key), key):
        namesakes = list(group)
        if len(namesakes) > 1:
            distinct = {json.dumps(each): each for each in namesakes}
            namesakes = [distinct[text] for text in sorted(distinct)]
        ordered += namesakes
    return ordered


def stabilize(snapshot: SnapshotResult) -> None:
    for cls in snapshot["classes"]:
        _settle(cls)
    snapshot["classes"] = _in_order(snapshot["classes"])
    counts: Counter[tuple[str, str]] = Counter()
    for each in snapshot["instances"]:
        counts[_name(each["class"], each["image"]), each["image"] or ""] += each["count"]
    snapshot["instances"] = [
        {"class": name, "image": image or None, "count": count}
        for (name, image), count in sorted(counts.items())
    ]
