"""What version 1 of the stored format holds.

This is not derived from the result types, which may grow: a key that is added to them later must
not be required here. Keys that are not listed are ignored.
"""

from __future__ import annotations

from typing import Any

# A dict is an object, a list of one is an array, a tuple of types is any of those, and a set is
# any of its values.
_TEXT, _FLAG, _NUMBER = (str,), (bool,), (int,)
_MAYBE_TEXT = (str, type(None))
_CODE = {
    "symbol": _MAYBE_TEXT,
    "image": _MAYBE_TEXT,
    "system": _FLAG,
    "build": _MAYBE_TEXT,
    "offset": (int, type(None)),
    "certain": _FLAG,
}
_LIST = {
    "side": {"instance", "class"},
    "kind": {"class", "category", "runtime", "system"},
    "owner": _TEXT,
    "image": _MAYBE_TEXT,
    "selectors": [_TEXT],
    "merged": [{"selector": _TEXT, "owners": [_MAYBE_TEXT]}],
    "swizzles": [{"selector": _TEXT, "links": [_CODE], "followed": _FLAG, "keeps_link": _FLAG}],
    "swizzles_known": _FLAG,
}
_CLASS = {
    "name": _TEXT,
    "image": _MAYBE_TEXT,
    "origin": {"app", "run-time", "system", "unseen"},
    "superclass": _MAYBE_TEXT,
    "superclass_image": _MAYBE_TEXT,
    "found_by_name": (bool, type(None)),
    "complete": _FLAG,
    "lists": [_LIST],
}
_SNAPSHOT = {
    "version": {1},
    "source": {"process", "files"},
    "arch": _TEXT,
    "system": _FLAG,
    "images": [{"name": _TEXT, "state": {"read", "partial", "absent"}}],
    "classes": [_CLASS],
    "all_listed": _FLAG,
    "loads": [{"owner": _TEXT, "image": _TEXT}],
    "loads_complete": _FLAG,
    "counts": {"exact", "approximate", "unreadable", "not-counted"},
    "instances": [{"class": _TEXT, "image": _MAYBE_TEXT, "count": _NUMBER}],
    "gaps": [_TEXT],
    "complete": _FLAG,
    "checksum": _TEXT,
}
#: Added since the first snapshots were saved.
_SHARE = {
    "kind": {"global", "ivar", "class"},
    "class": _MAYBE_TEXT,
    "name": _MAYBE_TEXT,
    "image": _MAYBE_TEXT,
    "retained_bytes": _NUMBER,
}
_OPTIONAL = {"count_gaps": [_TEXT], "shares": [_SHARE]}
_WRONG = " is not what it should be"


def _problem(value: Any, shape: Any) -> str | None:
    if isinstance(shape, tuple):
        return None if type(value) in shape else _WRONG
    if isinstance(shape, set):
        return None if type(value) in (str, int) and value in shape else _WRONG
    if type(value) is not type(shape):
        return _WRONG
    if isinstance(shape, dict):
        for key, inner in shape.items():
            if key not in value:
                return f".{key} is missing"
            if type(inner) is tuple and type(value[key]) in inner:
                continue  # As most are, which saves a million calls in a large app.
            if problem := _problem(value[key], inner):
                return f".{key}{problem}"
    elif shape[0] is not _TEXT or set(map(type, value)) - {str}:  # Most values are selectors.
        for index, each in enumerate(value):
            if problem := _problem(each, shape[0]):
                return f"[{index}]{problem}"
    return None


def problem_in(document: dict[str, Any]) -> str | None:
    """The first place where it departs from the format, as "classes[3].name is missing"."""
    added = {key: each for key, each in _OPTIONAL.items() if key in document}
    if document.get("shares") is None:
        added.pop("shares", None)
    problem = _problem(document, {**_SNAPSHOT, **added})
    return problem and problem[1:]
