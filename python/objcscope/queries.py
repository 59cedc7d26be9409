"""The core's queries, with their types. Written by scripts/generate from core."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from objcscope import _core

if TYPE_CHECKING:
    from objcscope import records, results


class Queries:
    def __init__(self, request: _core.Request) -> None:
        self.request = request

    def _ask(self, name: str, *arguments: object) -> Any:
        return _core.queries[name](self.request, *arguments)

    def assoc(
        self,
        subject: str | None,
        *,
        raw: bool,
        cycles: bool,
    ) -> results.AssocResult:
        answer: results.AssocResult = self._ask(
            "assoc",
            subject,
            raw,
            cycles,
        )
        return answer

    def audit(
        self,
        image: str | None,
        *,
        system: bool,
        heap: bool,
    ) -> results.AuditResult:
        answer: results.AuditResult = self._ask(
            "audit",
            image,
            system,
            heap,
        )
        return answer

    def break_(
        self,
        subject: str,
        side: results.Side | None,
        selector: str,
    ) -> results.BreakResult:
        answer: results.BreakResult = self._ask(
            "break",
            subject,
            side,
            selector,
        )
        return answer

    def cache(
        self,
        subject: str,
        side: results.Side | None,
    ) -> results.CacheResult:
        answer: results.CacheResult = self._ask(
            "cache",
            subject,
            side,
        )
        return answer

    def categories(
        self,
        subject: str | None,
        image: str | None,
        *,
        raw: bool,
    ) -> results.CategoriesResult:
        answer: results.CategoriesResult = self._ask(
            "categories",
            subject,
            image,
            raw,
        )
        return answer

    def class_(
        self,
        subject: str,
        *,
        raw: bool,
    ) -> results.ClassResult:
        answer: results.ClassResult = self._ask(
            "class",
            subject,
            raw,
        )
        return answer

    def classes(
        self,
        glob: str | None,
        image: str | None,
        superclass: str | None,
    ) -> results.ClassesResult:
        answer: results.ClassesResult = self._ask(
            "classes",
            glob,
            image,
            superclass,
        )
        return answer

    def doctor(
        self,
    ) -> results.DoctorResult:
        answer: results.DoctorResult = self._ask(
            "doctor",
        )
        return answer

    def explain(
        self,
        typed: str | None,
        *,
        ignore_crash: bool,
    ) -> results.ExplainResult:
        answer: results.ExplainResult = self._ask(
            "explain",
            typed,
            ignore_crash,
        )
        return answer

    def frame(
        self,
        index: int | None,
    ) -> results.FrameResult:
        answer: results.FrameResult = self._ask(
            "frame",
            index,
        )
        return answer

    def holders(
        self,
        subject: str,
        image: str | None,
        *,
        stale_words: bool,
    ) -> results.HoldersResult:
        answer: results.HoldersResult = self._ask(
            "holders",
            subject,
            image,
            stale_words,
        )
        return answer

    def initialize(
        self,
        subject: str | None,
        image: str | None,
    ) -> results.InitializeResult:
        answer: results.InitializeResult = self._ask(
            "initialize",
            subject,
            image,
        )
        return answer

    def instances(
        self,
        pattern: str | None,
        image: str | None,
        most: int | None,
        *,
        retained: bool,
    ) -> results.InstancesResult:
        answer: results.InstancesResult = self._ask(
            "instances",
            pattern,
            image,
            most,
            retained,
        )
        return answer

    def leaks(
        self,
        image: str | None,
        *,
        system: bool,
    ) -> results.LeaksResult:
        answer: results.LeaksResult = self._ask(
            "leaks",
            image,
            system,
        )
        return answer

    def load(
        self,
        image: str | None,
        *,
        raw: bool,
    ) -> results.LoadResult:
        answer: results.LoadResult = self._ask(
            "load",
            image,
            raw,
        )
        return answer

    def locks(
        self,
    ) -> results.LocksResult:
        answer: results.LocksResult = self._ask(
            "locks",
        )
        return answer

    def methods(
        self,
        subject: str | None,
        side: results.Side | None,
        selector: str | None,
        image: str | None,
        *,
        inherited: bool,
        raw: bool,
    ) -> results.MethodsResult:
        answer: results.MethodsResult = self._ask(
            "methods",
            subject,
            side,
            selector,
            image,
            inherited,
            raw,
        )
        return answer

    def object(
        self,
        subject: str,
        depth: int,
    ) -> results.ObjectResult:
        answer: results.ObjectResult = self._ask(
            "object",
            subject,
            depth,
        )
        return answer

    def pools(
        self,
    ) -> results.PoolsResult:
        answer: results.PoolsResult = self._ask(
            "pools",
        )
        return answer

    def protocol(
        self,
        name: str,
        subject: str | None,
        *,
        system: bool,
    ) -> results.ProtocolResult:
        answer: results.ProtocolResult = self._ask(
            "protocol",
            name,
            subject,
            system,
        )
        return answer

    def resolve(
        self,
        subject: str,
        side: results.Side | None,
        selector: str,
    ) -> results.ResolveResult:
        answer: results.ResolveResult = self._ask(
            "resolve",
            subject,
            side,
            selector,
        )
        return answer

    def snapshot(
        self,
        *,
        system: bool,
        instances: bool,
    ) -> results.SnapshotResult:
        answer: results.SnapshotResult = self._ask(
            "snapshot",
            system,
            instances,
        )
        return answer

    def swizzles(
        self,
        subject: str | None,
        selector: str | None,
        image: str | None,
        *,
        system: bool,
    ) -> results.SwizzlesResult:
        answer: results.SwizzlesResult = self._ask(
            "swizzles",
            subject,
            selector,
            image,
            system,
        )
        return answer

    def whatis(
        self,
        subject: str,
    ) -> results.WhatisResult:
        answer: results.WhatisResult = self._ask(
            "whatis",
            subject,
        )
        return answer

    def plain_listing(
        self,
        side: results.Side | None,
        image: str | None,
        *,
        with_bold: bool,
    ) -> records.PlainListing:
        answer: records.PlainListing = self._ask(
            "plain_listing",
            side,
            image,
            with_bold,
        )
        return answer

    def trace_sites(
        self,
        known: list[int],
        parts: list[str],
        pattern: str | None,
        functions: list[str],
        *,
        system: bool,
    ) -> records.TraceSites:
        answer: records.TraceSites = self._ask(
            "trace_sites",
            known,
            parts,
            pattern,
            system,
            functions,
        )
        return answer

    def trace_class(
        self,
        address: int,
    ) -> records.TraceName:
        answer: records.TraceName = self._ask(
            "trace_class",
            address,
        )
        return answer

    def trace_methods(
        self,
        methods: list[int],
        hints: list[int],
    ) -> records.TraceName:
        answer: records.TraceName = self._ask(
            "trace_methods",
            methods,
            hints,
        )
        return answer

    def trace_lists(
        self,
        address: int,
    ) -> records.TraceName:
        answer: records.TraceName = self._ask(
            "trace_lists",
            address,
        )
        return answer

    def trace_value(
        self,
        word: int,
    ) -> records.TraceName:
        answer: records.TraceName = self._ask(
            "trace_value",
            word,
        )
        return answer

    def trace_code(
        self,
        imp: int,
    ) -> records.TraceName:
        answer: records.TraceName = self._ask(
            "trace_code",
            imp,
        )
        return answer

    def trace_count(
        self,
        subject: str,
    ) -> records.CountSite:
        answer: records.CountSite = self._ask(
            "trace_count",
            subject,
        )
        return answer

    def trace_dangling(
        self,
        object: int,
        *,
        in_heap: bool,
    ) -> records.DanglingList:
        answer: records.DanglingList = self._ask(
            "trace_dangling",
            object,
            in_heap,
        )
        return answer

    def session_extended(
        self,
    ) -> records.ClassList:
        answer: records.ClassList = self._ask(
            "session_extended",
        )
        return answer

    def session_class(
        self,
        subject: str,
    ) -> records.ClassList:
        answer: records.ClassList = self._ask(
            "session_class",
            subject,
        )
        return answer

    def session_chain(
        self,
        cls: int,
    ) -> records.ClassList:
        answer: records.ClassList = self._ask(
            "session_chain",
            cls,
        )
        return answer

    def session_lists(
        self,
        cls: int,
        ahead: list[int],
    ) -> records.ListRecords:
        answer: records.ListRecords = self._ask(
            "session_lists",
            cls,
            ahead,
        )
        return answer

    def session_code(
        self,
        cls: int,
        side: results.Side,
        list: int,
    ) -> records.ListCode:
        answer: records.ListCode = self._ask(
            "session_code",
            cls,
            side,
            list,
        )
        return answer

    def session_lookup(
        self,
        cls: int,
        side: results.Side,
        selector: str,
    ) -> records.LookupRecord:
        answer: records.LookupRecord = self._ask(
            "session_lookup",
            cls,
            side,
            selector,
        )
        return answer

    def session_object(
        self,
        subject: str,
    ) -> records.ObjectRecord:
        answer: records.ObjectRecord = self._ask(
            "session_object",
            subject,
        )
        return answer

    def session_references(
        self,
        object: int,
    ) -> records.ReferenceList:
        answer: records.ReferenceList = self._ask(
            "session_references",
            object,
        )
        return answer
