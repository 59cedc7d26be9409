"""One side of a comparison: a snapshot's classes, linked up so that a method can be looked up."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from objcscope.results import (
        SavedClass,
        SavedCode,
        SavedList,
        SavedSwizzle,
        Side,
        SnapshotResult,
    )

    Method = tuple[Side, str]

_MOST_SUPERCLASSES = 1024


def is_called_directly(method: Method) -> bool:
    """The runtime calls each class's own, so none overrides or hides another."""
    side, selector = method
    return selector == "load" if side == "class" else selector.startswith(".cxx_")


class Entry(NamedTuple):
    """One implementation of a method."""

    cls: Class
    holder: SavedList
    #: None if the linker merged several into one list, and left no symbols to tell them apart.
    owner: str | None
    swizzle: SavedSwizzle | None

    @property
    def links(self) -> list[SavedCode]:
        """What it runs in place of its own code. Empty if it is not swizzled."""
        return self.swizzle["links"] if self.swizzle else []

    @property
    def image(self) -> str | None:
        return self.holder["image"]

    @property
    def is_systems(self) -> bool:
        return self.holder["kind"] == "system"


class Class:
    def __init__(self, saved: SavedClass) -> None:
        self.saved = saved
        self.name, self.image, self.origin = saved["name"], saved["image"], saved["origin"]
        self.lists, self.complete = saved["lists"], saved["complete"]
        self.superclass: Class | None = None
        self.subclasses: list[Class] = []
        #: The same class on the other side.
        self.partner: Class | None = None

    @property
    def is_apps(self) -> bool:
        return self.origin in ("app", "run-time")

    @cached_property
    def methods(self) -> dict[Method, list[Entry]]:
        """Each one's implementations in this class, the winner first."""
        found: dict[Method, list[Entry]] = {}
        for each in self.lists:
            merged = {one["selector"]: one["owners"] for one in each["merged"]}
            swizzles = {one["selector"]: one for one in each["swizzles"]}
            for selector in each["selectors"]:
                swizzle = swizzles.get(selector)
                for owner in merged.get(selector) or [each["owner"]]:
                    entry = Entry(self, each, owner, swizzle)
                    found.setdefault((each["side"], selector), []).append(entry)
                    swizzle = None
        return found

    @cached_property
    def chain(self) -> list[Class]:
        """From this class up. A damaged process can have a cycle."""
        chain = {self: None}
        each = self.superclass
        while each and each not in chain and len(chain) < _MOST_SUPERCLASSES:
            chain[each], each = None, each.superclass
        return list(chain)

    def search(self, method: Method) -> Iterator[tuple[Class, list[Entry]]]:
        """Each class that a lookup passes, and what it has, as far as the first that has any."""
        steps = [(each, method) for each in self.chain]
        if method[0] == "class":
            steps.append((self.chain[-1], ("instance", method[1])))
        for cls, sought in steps:
            yield cls, cls.methods.get(sought, [])
            if sought in cls.methods:
                return


class State:
    def __init__(self, snapshot: SnapshotResult, title: str, as_launched: bool) -> None:
        """`as_launched` leaves out what the program has done, to compare a process with files."""
        self.snapshot, self.title = snapshot, title
        self.images = {each["name"]: each["state"] for each in snapshot["images"]}
        saved = snapshot["classes"]
        if as_launched:
            saved = [_as_launched(each) for each in saved if each["origin"] != "run-time"]
        self.by_name: dict[str, list[Class]] = defaultdict(list)
        self.classes: list[Class] = []
        for each in saved:
            self.add(each)

    def add(self, saved: SavedClass) -> Class:
        cls = Class(saved)
        self.classes.append(cls)
        self.by_name[cls.name].append(cls)
        return cls

    def link(self) -> None:
        for cls in self.classes:
            named = self.by_name.get(cls.saved["superclass"] or "", [])
            in_image = (each for each in named if each.image == cls.saved["superclass_image"])
            cls.superclass = next(in_image, None) or next((c for c in named if not c.is_apps), None)
            if cls.superclass:
                cls.superclass.subclasses.append(cls)

    def may_lack(self, image: str | None) -> bool:
        """Whether something of this image's, or of none, may be there though it is not listed."""
        if image is None:
            return not self.snapshot["all_listed"]
        state = self.images.get(image) or self.images.get(image.rpartition("/")[2])
        if state:
            return state != "read"
        return self.snapshot["source"] == "files" and not self.snapshot["all_listed"]


def _as_launched(cls: SavedClass) -> SavedClass:
    lists: list[SavedList] = [
        {**each, "swizzles": [], "swizzles_known": True}
        for each in cls["lists"]
        if each["kind"] != "runtime"
    ]
    return {**cls, "lists": lists, "found_by_name": None}
