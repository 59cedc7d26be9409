"""Which class on one side is which on the other.

A name is not enough, since two libraries may each have a class of that name, and nor is a name with
an image, since a class may move. So namesakes are also told apart by their methods.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from objcscope.snapshots.state import Class, State

if TYPE_CHECKING:
    from objcscope.results import SavedList

# Unrelated classes have these in common.
_COMMONPLACE = {".cxx_construct", ".cxx_destruct", "dealloc", "description", "init"}
_COMMONPLACE |= {"initialize", "load", "sharedInstance"}
_MOST_RIVALS = 64  # Beyond that many namesakes, only the image counts.


def _own_methods(cls: Class) -> set[tuple[str, str]]:
    return {
        (each["side"], selector)
        for each in cls.lists
        if cls.origin == "run-time" or each["image"] == cls.image
        for selector in each["selectors"]
        if selector not in _COMMONPLACE
    }


def _likeness(old: Class, new: Class) -> float:
    """From 0 to 1: how many of the methods of the smaller the other has too."""
    before, after = _own_methods(old), _own_methods(new)
    if not before or not after or not (old.complete and new.complete):
        return 0.5 if old.saved["superclass"] == new.saved["superclass"] else 0
    shared = len(before & after)
    # The second term only breaks ties, in favour of the closer match.
    return shared / min(len(before), len(after)) + shared / len(before | after) / 1000


def _join(old: Class, new: Class) -> None:
    if not old.partner and not new.partner:
        old.partner, new.partner = new, old


def _pair_namesakes(olds: list[Class], news: list[Class]) -> None:
    if len(olds) == len(news) == 1 and olds[0].image == news[0].image:
        _join(olds[0], news[0])
        return
    if max(len(olds), len(news)) <= _MOST_RIVALS:
        scored = [(_likeness(a, b), a, b) for a in olds for b in news if a.origin == b.origin]
        alike = [each for each in scored if each[0] >= 0.5]
        alike.sort(key=lambda each: (each[1].image == each[2].image, each[0]), reverse=True)
        for _, old, new in alike:
            _join(old, new)
    _pair_by_image(olds, news)


def _pair_by_image(olds: list[Class], news: list[Class]) -> None:
    free: dict[str | None, list[Class]] = {}
    for new in reversed(news):
        if not new.partner:
            free.setdefault(new.image, []).append(new)
    for old in olds:
        if not old.partner and free.get(old.image):
            _join(old, free[old.image].pop())


def _systems_part(lists: list[SavedList]) -> list[SavedList]:
    return [{**each, "swizzles": []} for each in lists if each["kind"] == "system"]


def _lend(cls: Class, other: State) -> None:
    """A class outside the app is listed only where the app touches it, but is on both sides."""
    lists, complete = _systems_part(cls.lists), True
    if any(each.is_apps and not each.partner for each in other.by_name.get(cls.name, [])):
        if cls.origin == "unseen":  # It has come or gone, and its categories with it.
            lists = cls.lists
    elif lists != cls.lists:
        complete = not other.may_lack(None) or other.snapshot["source"] == "files"
    _join(cls, other.add({**cls.saved, "lists": lists, "complete": complete}))


def _share_system_methods(cls: Class, partner: Class) -> None:
    """Each side saved only the system's methods that it had a use for. They are the same."""
    known = {(each["side"], s) for each in _systems_part(partner.lists) for s in each["selectors"]}
    for each in _systems_part(cls.lists):
        if lacking := [s for s in each["selectors"] if (each["side"], s) not in known]:
            partner.lists = [*partner.lists, {**each, "selectors": lacking}]
    if partner.origin == "unseen" and cls.origin == "system":
        superclass, image = cls.saved["superclass"], cls.saved["superclass_image"]
        partner.saved = {**partner.saved, "superclass": superclass, "superclass_image": image}


def pair(before: State, after: State) -> None:
    """Gives each class that is on both sides its partner, and links it to its superclass."""
    for name, olds in before.by_name.items():
        news = after.by_name.get(name, [])
        _pair_namesakes([c for c in olds if c.is_apps], [c for c in news if c.is_apps])
        olds, news = [c for c in olds if not c.is_apps], [c for c in news if not c.is_apps]
        _pair_by_image(olds, news)
        for old, new in zip([c for c in olds if not c.partner], [c for c in news if not c.partner]):
            _join(old, new)
    for state, other in ((before, after), (after, before)):
        for cls in list(state.classes):
            if not cls.is_apps and not cls.partner:
                _lend(cls, other)
    for cls in (*before.classes, *after.classes):
        if not cls.is_apps and cls.partner:
            _share_system_methods(cls, cls.partner)
    before.link()
    after.link()
