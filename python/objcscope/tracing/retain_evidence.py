"""What is left pointing at an object after its last release. That is what shows an over-release."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from objcscope import _core
from objcscope.errors import Error
from objcscope.tracing.retain_ledger import Evidence

if TYPE_CHECKING:
    from objcscope.breakpoints import Hit
    from objcscope.tracing.names import Names

_MOST_SECONDS = 20  # The app waits meanwhile.


class Pointers:
    def __init__(self, names: Names, obj: int) -> None:
        self._names, self._object = names, obj
        self._found: list[Any] = []
        self._failure = ""

    def _ask(self, hit: Hit, query: Any, *arguments: object) -> Any:
        scope, deadline = hit.scope, time.monotonic() + _MOST_SECONDS
        scope.progress = lambda task, done, total: time.monotonic() < deadline
        return query(self._names.request(scope), *arguments)

    def _is_alive(self, hit: Hit, address: int) -> bool:
        try:
            if self._ask(hit, _core.queries["whatis"], hex(address))["kind"] != "object":
                return False
            return not self._ask(hit, _core.queries["object"], hex(address))["deallocating"]
        except Error:
            return False

    def search(self, hit: Hit) -> Evidence:
        """At the last release, before -dealloc runs."""
        for in_heap in (False, True):
            try:
                answer = self._ask(hit, _core.trace_dangling, self._object, in_heap)
            except Error as error:
                self._failure = str(error)
                continue
            except KeyboardInterrupt:
                self._failure = f"the search was interrupted, or took over {_MOST_SECONDS} seconds"
                break
            gaps = (each["message"] for each in answer["warnings"] if each["kind"] != "caution")
            self._failure = next(gaps, self._failure)
            self._found += [
                each
                for each in answer["found"]
                if each["holder"] is None or self._is_alive(hit, each["holder"])
            ]
        lasting = [each for each in self._found if each["word"] is None]
        return self._evidence(lasting or self._found, settled=bool(lasting) or not self._found)

    @property
    def may_be_cleared(self) -> bool:
        return any(each["word"] is not None for each in self._found)

    def settle(self, hit: Hit) -> Evidence:
        """Later, since sound code releases an ivar first and only then sets it."""
        is_reused = self._is_alive(hit, self._object)

        def remains(each: Any) -> bool:
            if each["word"] is None:
                return True
            holder = each["holder"]
            points = not is_reused and hit.word(each["word"]) == self._object
            return points and (holder is None or self._is_alive(hit, holder))

        return self._evidence(list(filter(remains, self._found)), settled=True)

    def _evidence(self, found: list[Any], settled: bool) -> Evidence:
        holders = list(dict.fromkeys(each["description"] for each in found))
        return Evidence(holders, any(each["owns"] for each in found), settled, self._failure)
