"""The baseline for `audit`: a plain walker over LLDB's Python API.

It reads memory 16 KiB at a time, keeps what it has read, and decodes nothing twice. It
knows only objc4-951 on x86-64 and trusts what it reads. It does not follow ivars in its search
for cycles, nor look for swizzles where there are no symbols. All of that is in its favour.
"""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple, Optional

import lldb

#: Kind, class, side, selector and sorted owners.
Finding = tuple[str, str, Optional[str], Optional[str], list[str]]

_PAGE = 16384
_SMALL_PAGE = 4096
_POINTER = 0x00007FFFFFFFFFF8
_REALIZED = 1 << 31
_SIDES = ("instance", "class")


class _Class(NamedTuple):
    isa: int
    superclass: int
    realized: bool
    name: str
    base_list: int
    lists: list[int]


class _Method(NamedTuple):
    owner: str
    imp: int
    in_category: bool
    system: bool


def _is_system(module: Any) -> bool:
    path = module.GetFileSpec().fullpath
    return "/RuntimeRoot/" in path or "/libobjc." in path


class Walker:
    def __init__(self, target: Any) -> None:
        self._target = target
        self._process = target.GetProcess()
        self._error = lldb.SBError()
        self._strings: dict[int, str] = {}
        self._classes: dict[int, _Class] = {}
        self._tables: dict[tuple[int, int], dict[str, list[_Method]]] = {}
        self._is_system: dict[int, bool] = {}  # Every listed class.
        # By class: the owner, its list for each side, and whether it is the system's.
        self._categories: dict[int, list[tuple[str, tuple[int, int], bool]]] = defaultdict(list)
        self._pages: dict[int, bytes] = {}

    def _page(self, number: int) -> bytes:
        if number not in self._pages:
            read, start = self._process.ReadMemory, number * _PAGE
            page = read(start, _PAGE, self._error) or b""
            if len(page) < _PAGE:  # Part of it is not mapped.
                parts = range(start, start + _PAGE, _SMALL_PAGE)
                page = b"".join(
                    read(at, _SMALL_PAGE, self._error) or bytes(_SMALL_PAGE) for at in parts
                )
            self._pages[number] = page
        return self._pages[number]

    def _read(self, address: int, layout: str) -> tuple[int, ...]:
        number, offset = divmod(address, _PAGE)
        data, end = self._page(number), offset + struct.calcsize(layout)
        if end > _PAGE:
            data = b"".join(map(self._page, range(number, number + -(-end // _PAGE))))
        return struct.unpack_from(layout, data, offset)

    def _string(self, address: int) -> str:
        if address not in self._strings:
            number, offset = divmod(address, _PAGE)
            data = self._page(number)
            if (end := data.find(0, offset)) < 0:
                data += self._page(number + 1)
                end = data.index(0, offset)
            self._strings[address] = data[offset:end].decode()
        return self._strings[address]

    def _section(self, module: Any, name: str) -> tuple[int, ...]:
        section = module.FindSection(name)
        if not section.IsValid():
            return ()
        return self._read(section.GetLoadAddress(self._target), f"{section.GetByteSize() // 8}Q")

    def _class(self, address: int) -> _Class:
        if address in self._classes:
            return self._classes[address]
        isa, superclass, _, _, bits = self._read(address, "5Q")
        flags, ro, _, name, base = self._read(bits & _POINTER, "I4x4Q")
        lists = base
        if flags & _REALIZED:
            extended = ro & 1
            if extended:
                ro, lists = self._read(ro - 1, "2Q")
            name, base = self._read(ro, "24x2Q")
            lists = lists if extended else base
        pointers = [lists] if lists else []
        if lists & 1:
            pointers = list(self._read(lists + 7, f"{self._read(lists - 1, 'I')[0]}Q"))
        realized = bool(flags & _REALIZED)
        cls = _Class(isa & _POINTER, superclass, realized, self._string(name), base, pointers)
        self._classes[address] = cls
        return cls

    def _methods(self, address: int, side: int) -> dict[str, list[_Method]]:
        """Every implementation of each selector, waiting categories included."""
        if (address, side) in self._tables:
            return self._tables[address, side]
        cls = self._class(self._class(address).isa if side else address)
        owners = {
            lists[side]: (owner, True, system) for owner, lists, system in self._categories[address]
        }
        owners[cls.base_list] = (cls.name, False, self._is_system[address])
        table = self._tables[address, side] = defaultdict(list)
        for pointer in dict.fromkeys([*reversed(owners), *cls.lists]):
            if pointer == 0 or pointer not in owners:
                continue
            owner, in_category, system = owners[pointer]
            words = self._read(pointer + 8, f"{3 * self._read(pointer + 4, 'I')[0]}Q")
            for name, imp in zip(words[::3], words[2::3]):
                table[self._string(name)].append(_Method(owner, imp, in_category, system))
        return table

    def _inherited(self, address: int, side: int, selector: str) -> _Method | None:
        while address := self._class(address).superclass:
            if rivals := self._methods(address, side).get(selector):
                categories = [each for each in rivals if each.in_category]
                return (categories or rivals)[0]
        return None

    def _audit_side(self, address: int, side: int) -> Iterator[Finding]:
        cls = self._class(address)
        for selector, rivals in self._methods(address, side).items():
            about = (cls.name, _SIDES[side], selector)
            if len(rivals) > 1 and not all(each.system for each in rivals):
                kind = "initialize-replaced" if side and selector == "initialize" else "shadowed"
                yield (kind, *about, sorted(each.owner for each in rivals))
            if all(each.in_category for each in rivals):
                hidden = self._inherited(address, side, selector)
                if hidden and not (hidden.system and rivals[0].system):
                    yield ("hides-inherited", *about, sorted([rivals[0].owner, hidden.owner]))
            for each in rivals if cls.realized else ():
                code = self._target.ResolveLoadAddress(each.imp)
                if each.system and _is_system(code.GetModule()):
                    continue
                symbol = code.GetSymbol().GetName() or ""
                if symbol[1:2] != "[" or symbol == f"{'-+'[side]}[{each.owner} {selector}]":
                    continue
                writer = symbol[2:].split()[0]
                # An exchange with a category's hook is one finding, on the method that was hooked.
                if not (each.in_category and writer == cls.name):
                    yield ("swizzled", *about, sorted([each.owner, writer]))

    def _buckets(self, buckets: int, count: int, words: int) -> Iterator[tuple[int, ...]]:
        table = self._read(buckets, f"{count * words}Q")
        return (table[i : i + words] for i in range(0, len(table), words))

    def _class_of(self, address: int) -> str | None:
        isa = self._read(address, "Q")[0] & _POINTER
        return self._class(isa).name if isa in self._is_system else None

    def _audit_associations(self) -> Iterator[Finding]:
        symbol = self._target.FindSymbols("_ZN4objc19AssociationsManager11_mapStorageE")[0]
        root = symbol.GetSymbol().GetStartAddress().GetLoadAddress(self._target)
        outer, count = self._read(root, "Q8xI")
        held: dict[int, list[int]] = defaultdict(list)
        for key, inner, _, size in self._buckets(outer, count, 4):
            if key in (1, 2):  # Empty, or a tombstone.
                continue
            holder = -key % 2**64
            for slot, policy, value in self._buckets(inner, size & 0xFFFFFFFF, 3):
                if slot >= 2**64 - 2:
                    continue
                if policy != 0:
                    held[holder].append(value)
                elif self._class_of(value) is None:
                    name = self._class_of(holder) or "?"
                    yield ("dangling-association", name, None, None, [name])
        seen: set[int] = set()
        paths = [[each] for each in held]
        while paths:
            *path, last = paths.pop()
            if last in path:
                names = [self._class_of(each) or "?" for each in path[path.index(last) :]]
                yield ("association-cycle", names[0], None, None, sorted(names))
            elif last not in seen:
                seen.add(last)
                paths += [[*path, last, each] for each in held.get(last, ())]

    def audit(self) -> list[Finding]:
        # Categories are attached from the image that was loaded last to the executable.
        for module in reversed(list(self._target.module_iter())):
            system = _is_system(module)
            self._is_system.update(dict.fromkeys(self._section(module, "objc_classlist"), system))
            for category in self._section(module, "objc_catlist"):
                name, target, instance_list, class_list = self._read(category, "4Q")
                owner = f"{self._class(target).name}({self._string(name)})"
                self._categories[target].append((owner, (instance_list, class_list), system))
        findings = list(self._audit_associations())
        namesakes = defaultdict(list)
        for address, system in self._is_system.items():
            cls = self._class(address)
            namesakes[cls.name].append(cls.name)
            if not system or cls.realized or self._categories[address]:
                findings += [*self._audit_side(address, 0), *self._audit_side(address, 1)]
        for namesake, owners in namesakes.items():
            if len(owners) > 1:
                findings.append(("duplicate-class", namesake, None, None, owners))
        return findings
