"""Static libraries beside linked images: what of them is linked in already, and what is unknown."""

from __future__ import annotations

import bisect
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import groupby
from typing import TYPE_CHECKING

from objcscope import _core
from objcscope.inputs.products import Notes, listing
from objcscope.session import Session

if TYPE_CHECKING:
    from objcscope._core import ImageInfo

# A stripped image does not say which methods the linker merged into a class from the app's own
# categories, so a class may have a few more than the library gave it and still be the library's.
_METHODS_FOR_EACH_EXTRA = 10
_UNKNOWNS = (
    "not linked yet, so each object file is shown as if it were loaded last, in the order given. "
    "The real link order decides which category wins and when each +load runs. Without -ObjC the "
    "linker takes only the members that something refers to, and a class that it meets twice is "
    "a duplicate symbol."
)


class _Contents:
    """What one image defines."""

    def __init__(self, index: int, info: ImageInfo) -> None:
        self.index, self.info = index, info
        self.classes: dict[str, int] = {}
        #: By class, then by category name ("" for the class itself).
        self.methods: defaultdict[str, defaultdict[str, Counter[str]]] = defaultdict(
            lambda: defaultdict(Counter)
        )

    @property
    def name(self) -> str:
        return self.info["path"].rpartition("/")[2]


def _read(images: list[ImageInfo], session: Session) -> list[_Contents]:
    contents = [_Contents(index, info) for index, info in enumerate(images)]
    headers = [info["header"] for info in images]

    def at(address: int) -> _Contents:
        return contents[bisect.bisect(headers, address) - 1]

    for cls in session.classes():
        at(cls.address).classes[cls.name] = cls.address
    for each in session.method_lists():
        by_category = at(each.address).methods[each.class_.name]
        for method in each:
            by_category[method.category or ""][f"{each.side} {method.selector}"] += 1
    return contents


class _Comparison:
    """One library's members against one linked image."""

    def __init__(self, members: list[_Contents], image: _Contents, debug_map: list[str]) -> None:
        self._members, self._image = members, image
        self._objects = {re.sub(r"\[.*\]", "", path.rpartition("/")[2]) for path in debug_map}
        self._member_names = {name.partition("(")[2] for name in self._objects} - {""}
        self._whole = _Contents(0, image.info)
        for member in members:
            self._whole.classes.update(member.classes)
            for cls, by_category in member.methods.items():
                for category, methods in by_category.items():
                    self._whole.methods[cls][category] += methods

    def in_debug_map(self, member: _Contents) -> bool | None:
        """The linker lists each object file with debug info that it took. None if in doubt."""
        if not self._objects or not member.info["has_debug_info"]:
            return None
        name = re.sub(r" #\d+\)$", ")", member.name)
        if name in self._objects:
            return True
        return None if name.partition("(")[2] in self._member_names else False

    def is_alike(self, member: _Contents) -> bool:
        return member.classes.keys() <= self._image.classes.keys() and all(
            any(not methods - place for place in self._places(cls, category))
            for cls, by_category in member.methods.items()
            for category, methods in by_category.items()
        )

    def _places(self, cls: str, category: str) -> list[Counter[str]]:
        """Where the methods may be, given that linkers merge categories."""
        theirs, ours = self._image.methods[cls], self._whole.methods[cls]
        if not category:
            return [theirs[""]]
        places = [theirs[name] for name in theirs if name and ours.keys() & name.split("|")]
        return [*places, theirs[""] - ours[""]] if cls in self._whole.classes else places

    def _has_few_extras(self) -> bool:
        extra = total = 0
        for cls in self._whole.classes:
            ours = sum(self._whole.methods[cls].values(), Counter[str]())
            extra += sum((self._image.methods[cls][""] - ours).values())
            total += sum(ours.values())
        return extra * _METHODS_FOR_EACH_EXTRA <= total

    def linked(self) -> list[_Contents]:
        """A few members alike prove nothing: two SDKs often carry one third-party library."""
        alike = [m for m in self._members if self.is_alike(m) and self.in_debug_map(m) is not False]
        essential = [each for each in self._members if each.classes] or self._members
        if set(essential) <= set(alike) and self._has_few_extras():
            return alike
        return [each for each in alike if self.in_debug_map(each)]


def _remove_linked(
    path: str,
    members: list[_Contents],
    images: dict[_Contents, list[str]],
    notes: Notes,
) -> list[_Contents]:
    """The members that no image holds."""
    for image, debug_map in images.items():
        comparison = _Comparison(members, image, debug_map)
        linked = set(comparison.linked())
        proven = all(comparison.in_debug_map(each) for each in linked)
        members = [each for each in members if each not in linked]
        if linked:
            evidence = "its debug map shows" if proven else "their classes and methods suggest"
            but = f", but for {listing([each.name for each in members])}," if members else ""
            notes.caution(
                f"{path}{but} is linked into {image.name} already, as {evidence}, and is read "
                "only there. Linking it into a second image would duplicate it."
            )
        if any(
            comparison.in_debug_map(each) is not False
            and (each.classes.keys() & image.classes.keys() or comparison.is_alike(each))
            for each in members
        ):
            notes.caution(
                f"{image.name} has some of what {path} defines. If it links that library already, "
                "in part or in another version, then the library is being compared with itself; "
                "give a build without it."
            )
    return members


def settle(
    target: _core.FileTarget,
    paths: list[str],
    request: Callable[[_core.Target, bool], _core.Request],
    notes: Notes,
) -> None:
    """`paths` are those that the target was made from."""
    infos = target.images()
    waiting = [paths[each["input"]] for each in infos if each["unlinked"]]
    if waiting and not infos[0]["unlinked"]:
        # The command that follows meets the same gaps, and reports them.
        with Session(request(target, True), warns=False) as session:
            contents = _read(infos, session)
        images = {e: target.debug_map(e.index) for e in contents if not e.info["unlinked"]}
        objects = [e for e in contents if e.info["unlinked"] and (e.classes or e.methods)]
        waiting, dropped = [], set[int]()
        for number, group in groupby(objects, lambda each: each.info["input"]):
            members = list(group)
            left = _remove_linked(paths[number], members, images, notes)
            dropped |= {each.index for each in set(members) - set(left)}
            waiting += [paths[number]] if left else []
        # An app seldom exports its classes, but a library linked into it can use them all.
        classes = {
            f"_OBJC_CLASS_$_{name}": address
            for image in reversed(images)
            for name, address in image.classes.items()
        }
        target.relink(dropped, classes)
    if waiting:
        notes.caution(f"{listing(list(dict.fromkeys(waiting)))}: {_UNKNOWNS}")
