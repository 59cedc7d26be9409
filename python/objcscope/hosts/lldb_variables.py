"""Reads variables through LLDB, as plugin/lldb_variables.cpp does.

It never asks for a dynamic type, a synthetic child or a summary: LLDB may run code to get those.
"""

from __future__ import annotations

from typing import Any

import lldb

from objcscope.hosts.protocol import Variable

_STATIC = lldb.eNoDynamicValues
_POINTER = lldb.eTypeIsPointer | lldb.eTypeIsReference | lldb.eTypeIsBlock
_KINDS = (
    (_POINTER, "pointer"),
    (lldb.eTypeIsArray | lldb.eTypeIsVector | lldb.eTypeIsComplex, "other"),
    (lldb.eTypeIsFloat, "floating"),
    (lldb.eTypeIsSigned | lldb.eTypeIsEnumeration, "signed-integer"),
    (lldb.eTypeIsScalar, "unsigned-integer"),
)


def bits(value: Any) -> int | None:
    error = lldb.SBError()
    number = value.GetValueAsUnsigned(error)
    return number if error.Success() else None


def _plain(value: Any) -> Any:
    value.SetPreferDynamicValue(_STATIC)
    value.SetPreferSyntheticValue(False)
    return value


def _flags(value: Any) -> int:
    return int(value.GetType().GetCanonicalType().GetTypeFlags())


def _address(value: Any) -> int | None:
    """For a pointer that optimised code only computes, GetLoadAddress gives what it points at."""
    address = value.GetLoadAddress()
    stored = address != lldb.LLDB_INVALID_ADDRESS and (value.GetLocation() or "").startswith("0x")
    return address if stored else None


def _describe(value: Any, name: str) -> Variable:
    flags = _flags(value)
    kind = next((kind for mask, kind in _KINDS if flags & mask), "other")
    summary = value.GetValue() if flags & lldb.eTypeIsEnumeration else None
    return (
        name,
        kind,
        value.GetByteSize(),
        _address(value),
        None if kind == "floating" else bits(value),
        summary or "",
    )


def _flatten(value: Any, name: str, end: int, out: list[Variable]) -> None:
    flags = _flags(value)
    array = flags & lldb.eTypeIsArray
    room = max(end - len(out), 0)
    # LLDB counts a pointer to an Objective-C object as a class too.
    record = flags & (lldb.eTypeIsStructUnion | lldb.eTypeIsClass) and not flags & _POINTER
    count = value.GetNumChildren(room + 1) if array or record else 0
    # What is too large to list, or not in memory, stands whole under its own name.
    if not 0 < count <= room or _address(value) is None:
        out.append(_describe(value, name))
        return
    for index in range(count):
        child = _plain(value.GetChildAtIndex(index, _STATIC, False))
        member = child.GetName() or ""
        _flatten(child, name + member if array or not member else f"{name}.{member}", end, out)


def in_frame(frame: Any, limit: int) -> list[Variable]:
    options = lldb.SBVariablesOptions()
    options.SetIncludeArguments(True)
    options.SetIncludeLocals(True)
    options.SetInScopeOnly(True)
    options.SetIncludeRuntimeSupportValues(True)  # self and _cmd.
    options.SetUseDynamic(_STATIC)
    variables: list[Variable] = []
    for value in frame.GetVariables(options):
        _flatten(_plain(value), value.GetName() or "", len(variables) + limit, variables)
    return variables


def at_path(target: Any, frame: Any, path: list[str]) -> Variable | None:
    value = frame.FindVariable(path[0], _STATIC)
    if not value.IsValid():
        value = frame.FindValue(path[0], lldb.eValueTypeVariableStatic, _STATIC)
    if not value.IsValid():
        value = target.FindFirstGlobalVariable(path[0])
    for member in path[1:]:
        if member.isdigit() and int(member) < 2**32:
            value = _plain(value).GetChildAtIndex(int(member), _STATIC, True)
        else:
            value = _plain(value).GetChildMemberWithName(member, _STATIC)
    return _describe(_plain(value), path[-1]) if value.IsValid() else None
