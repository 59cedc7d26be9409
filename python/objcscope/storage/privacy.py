"""Keeps the app's data and the user's folders out of the results that people commit.

An audit and a snapshot pass through here before anything prints, saves or compares them. `FIELDS`
says what each of their strings may hold, and a string that it does not list is withheld. So a field
that is added to one of those results shows nothing until someone has decided that it may.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable
from enum import Enum, auto
from functools import cache
from typing import Any

from objcscope import _core

WITHHELD = "<withheld>"
NAMED_AT_RUN_TIME = "<named at run time>"

# Libraries that make a subclass for each object put its address or a UUID in the name, and Swift
# names a type that is local to a function after the address of its descriptor.
_UUID = r"[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}"
_ADDRESS = r"0x[0-9a-f]{5,}|(?<![0-9a-z])(?=[a-f]*[0-9])[0-9a-f]{9,16}(?![0-9a-z])"
# What an e-mail address, a URL, a path, a long number or a token has, and a name in code has not.
_DATA = r"[@/=?&%#+]|\d{6}|(?<![^\W_])\d{4,}(?![^\W_])|\d[A-Za-z]+\d+[A-Za-z]+\d"
_MAIL = r"[^\s@]{1,200}@[A-Za-z][\w-]*(?:\.[\w-]+)*\.[A-Za-z]{2,}"
_URL = r"\b[a-z]{2,10}://\S+"
# A folder's name may have spaces, so in a sentence it runs on to the punctuation or the next path.
_FOLDERS = r"""(?<![^\s('"`=\[<“])/(?:(?:(?![:,;] | [('"`]?/)[^/\n]){0,255}/)*(?=[^\s/])"""
_CONSTANT_STRING = "__NSCFConstantString"


class Holds(Enum):
    SOURCE = auto()  # Text that is in a binary, a word of ours, or an address.
    NAME = auto()  # A class or a selector, which the app may have made at run time.
    IMAGE = auto()  # A binary's name, which is its whole path if it has a namesake.
    PROSE = auto()  # A sentence of ours, with any of the above in it.
    SETTLED = auto()  # Dealt with where its neighbours tell what it is: below, or in `snapshots`.


def _fields(**by_kind: str) -> dict[str, Holds]:
    return {key: Holds[kind.upper()] for kind, keys in by_kind.items() for key in keys.split()}


FIELDS = {
    "Diagnostic": _fields(prose="message", source="address"),
    "AuditResult": _fields(source="unseen_classes"),
    "Finding": _fields(
        name="class selector owners",
        image="images code_image hooked_by holds process",
        source="types addresses knot",
    ),
    "Repeat": _fields(source="class selector owners"),
    "Contract": _fields(source="selector protocol property"),
    "TypeConflict": _fields(source="expected actual"),
    "AssociationInfo": _fields(source="policy_name value key_properties", settled="key"),
    "Value": _fields(name="class", source="symbol", settled="raw text"),
    "Edge": _fields(
        name="holder_class held_class class",
        image="declared_in",
        source="holder held policy_name block source function",
        settled="ivar via",
    ),
    "HookChain": _fields(name="class selector end_through hooked_in subclass_of meant_for"),
    "HookLink": _fields(name="through cmd", image="image", source="symbol address offset"),
    "CitedEvent": _fields(prose="description caller"),
    "SnapshotResult": _fields(source="format checksum", prose="gaps count_gaps"),
    "SavedImage": _fields(image="name"),
    "SavedClass": _fields(image="image superclass_image", settled="name superclass"),
    "SavedList": _fields(image="image", settled="owner selectors"),
    "SavedMerge": _fields(source="selector owners"),
    "SavedSwizzle": _fields(settled="selector"),
    "SavedCode": _fields(image="image", source="symbol build"),
    "SavedLoad": _fields(image="image", source="owner"),
    "SavedShare": _fields(image="image", source="name", settled="class"),
    "SavedCount": _fields(image="image", settled="class"),
}


def without_addresses(text: str) -> str:
    return re.sub(f"(?i){_ADDRESS}", "<address>", re.sub(f"(?i){_UUID}", "<uuid>", text))


def _without_folders(text: str) -> str:
    return re.sub(_FOLDERS, "", text) if "/" in text else text


def _tail(path: str, others: Collection[str]) -> str:
    """The end of an absolute path, with as many folders as tell it from the others."""
    parts = path.split("/")[1:]
    for start in reversed(range(len(parts))):
        tail = "/".join(parts[start:])
        if not any(each != path and each.endswith(f"/{tail}") for each in others):
            return tail
    return parts[-1]


def run_time_name(name: str) -> str:
    """What may be kept of the name of a class or a selector that is in no binary.

    Most are put together from names in the code, as NSKVONotifying_Person is, and are the only way
    to know the class by. Swift's are always the compiler's.
    """
    stable = without_addresses(name)
    is_swift = name.startswith("_Tt") or re.match(r"[\w.]+<.*>", name)
    return stable if is_swift or not re.search(_DATA, stable) else NAMED_AT_RUN_TIME


def is_literal(value: Any) -> bool:
    """Whether a Value's text is in a binary."""
    return value["kind"] in ("selector", "c-string") or value["class"] == _CONSTANT_STRING


@cache
def members(struct: str) -> dict[str, str]:
    """The fields of a result's struct that are strings or structs, or lists of them."""
    declared = {**_core.result_types[struct]}
    if struct.endswith("Result"):  # Last, when the names that a warning must not repeat are known.
        declared.update(_core.result_types["Envelope"])
    inner = {key: each.rstrip("]").rpartition("[")[2] for key, each in declared.items()}
    return {
        key: each
        for key, each in inner.items()
        if each == "str" or isinstance(_core.result_types.get(each), dict)
    }


def _scrub_value(value: Any) -> None:
    if is_literal(value):
        return
    value["text"] = None
    if value["class"] or value["kind"] != "integer":  # A key such as (void *)1 is in the source.
        value["integer"] = value["floating"] = None
    if value["tagged"]:  # The word itself spells the string or the number.
        value["raw"] = "0x0"


class Scrubber:
    def __init__(self, inputs: Iterable[str] = ()) -> None:
        """A path within one of the `inputs` is kept from that one's own name on."""
        self._inputs = sorted(each.rstrip("/") for each in inputs if re.match("/+[^/]", each))
        self._changed: dict[str, str] = {}
        self._compiled: Collection[str] = ()
        self._namesakes: Collection[str] = ()

    def name(self, name: str) -> str:
        if name in self._compiled:
            return name
        kept = run_time_name(name)
        if kept != name:
            self._changed[name] = kept
        return kept

    def _from_inputs(self, text: str) -> str:
        if self._inputs:
            paths = "|".join(map(re.escape, self._inputs))
            text = re.sub(rf"(?<![\w./])({paths})(?!\w)", lambda m: _tail(m[0], self._inputs), text)
        return text

    def _image(self, name: str) -> str:
        if "/" not in name:
            return name
        name = self._from_inputs(name)
        return _tail(name, self._namesakes) if name.startswith("/") else _without_folders(name)

    def prose(self, text: str) -> str:
        for name in sorted(filter(text.__contains__, self._changed), key=len, reverse=True):
            text = text.replace(name, self._changed[name])
        text = re.sub(_URL, WITHHELD, self._from_inputs(text))
        home = os.path.expanduser("~").rstrip("/")
        text = re.sub(rf"(?<![\w./]){re.escape(home)}/", "/", text)  # It may have a comma.
        return re.sub(_MAIL, WITHHELD, _without_folders(text))

    def _text(self, text: Any, holds: Holds | None) -> Any:
        if isinstance(text, list):
            return [self._text(each, holds) for each in text]
        if text is None:
            return None
        if holds is Holds.NAME:
            return self.name(text)
        if holds is Holds.IMAGE:
            return self._image(text)
        if holds is Holds.PROSE:
            return self.prose(text)
        if holds is Holds.SOURCE:
            return _without_folders(text)  # A symbol may name its file: (lambda at /Users/…).
        return WITHHELD

    def _scrub_edge(self, edge: Any) -> None:
        ivar, via = edge.get("ivar") or "", edge.get("via", "")
        if ivar and edge["holder_class"] not in self._compiled:
            edge["ivar"] = self.name(ivar)
        key = edge.get("key_info")
        if key and not is_literal(key) and (key["class"] or not key["symbol"]):
            edge["via"] = f"<{key['kind']}>"
        elif not key:
            # After the ivar or the variable come the places within it, each an index or a key.
            start, bracket, _ = via.removeprefix(ivar).partition("[")
            is_index = edge["kind"] == "element" and re.fullmatch(r"\[\d+\]", via)
            edge["via"] = (
                via if is_index else (edge.get("ivar") or "") + start + (bracket and "[…]")
            )

    def _walk(self, record: Any, struct: str) -> None:
        if isinstance(record, list):
            for each in record:
                self._walk(each, struct)
            return
        if struct == "Value":
            _scrub_value(record)
        elif struct == "Edge":
            self._scrub_edge(record)
        holds = FIELDS.get(struct, {})
        for key, inner in members(struct).items():
            if record.get(key) in (None, []) or holds.get(key) is Holds.SETTLED:
                continue
            if inner == "str":
                record[key] = self._text(record[key], holds.get(key))
            elif inner != "Finding":
                self._walk(record[key], inner)
            else:
                for each in record[key]:
                    self.finding(each)
        if struct == "AssociationInfo":
            record["key"] = record["key_info"]["raw"]

    def finding(self, finding: Any) -> None:
        """In place. A name is kept whatever it looks like, if the finding places it in a binary."""
        images = finding.get("images") or []
        placed = {name for name, image in zip(finding["owners"], images) if image} - {"runtime"}
        if placed and not finding.get("edges"):
            placed |= {finding.get("selector"), *finding["owners"]}
        if finding.get("selector") and not finding["made_at_run_time"]:
            placed.add(finding["class"])
        self._compiled, self._namesakes = placed, list(filter(None, images))
        self._walk(finding, "Finding")
        self._compiled = self._namesakes = ()

    def result(self, result: Any, struct: str) -> None:
        """In place."""
        self._walk(result, struct)
