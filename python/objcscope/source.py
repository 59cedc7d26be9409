"""What the commands read: a process, a core or a set of files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Protocol, TypeVar, Union

from objcscope.errors import Error, not_live

if TYPE_CHECKING:
    from objcscope import _core
    from objcscope.inputs.processes import Files
    from objcscope.live.breakpoints import Live
    from objcscope.queries import Queries
    from objcscope.results import Side
    from objcscope.session import Session

Path = Union[str, "os.PathLike[str]"]
#: Told the task, the count done and the total (0 if unknown). Returns False to cancel.
Progress = Callable[[str, int, int], bool]


def as_side(side: Side | None) -> Side | None:
    if side not in (None, "instance", "class"):
        raise Error(f'side is "instance", "class" or None, not {side!r}')
    return side


class Asking(Protocol):
    """A command."""

    @property
    def name(self) -> str: ...
    @property
    def reads_files(self) -> bool: ...


class Source:
    def __init__(
        self,
        open_target: Callable[[], _core.Target],
        host: str,
        open_live: Callable[[], Live] | None = None,
        stop: Callable[[], object] = lambda: None,
    ) -> None:
        """What `stop` gives changes whenever the process has run."""
        self._open_target, self._open_live, self._stop = open_target, open_live, stop
        self.host = host
        #: If it is a set of files: their paths, and the slice and the process that were chosen.
        self.paths: list[str] = []
        self.arch: str | None = None
        self.process: str | None = None
        self.runtime: str | None = None
        self.roots: dict[str, int] = {}
        self.progress: Progress = lambda task, done, total: True

    def request_of(self, target: _core.Target, is_session: bool = False) -> _core.Request:
        from objcscope import _core

        return _core.Request(target, self.runtime, self.roots, self.progress, is_session)

    def queries(self) -> Queries:
        """Opens the target. Each query then reads it afresh."""
        from objcscope.queries import Queries

        return Queries(self.request_of(self._open_target()))

    def ask(self, command: Asking) -> Queries:
        """The same, for a command."""
        if self.host == "files" and not command.reads_files:
            raise Error(f"`{command.name}` needs a process or a core: files hold no such state")
        return self.queries()

    def session(self) -> Session:
        """Handles for classes, methods and objects, over one stop or one set of files.

        Example:
            with scope.session() as s:
                owners = [each.owner for each in s.class_("Person").method_lists()]
        """
        from objcscope.session import Session

        return Session(self.request_of(self._open_target(), True), self._stop)

    def files(self) -> Files:
        """What is at `paths` now."""
        from objcscope.inputs.processes import Files

        def poll() -> None:
            if not self.progress("finding binaries", 0, 0):
                raise KeyboardInterrupt

        return Files(self.paths, self.arch, poll)

    def live(self, command: str) -> Live:
        """The program in the debugger, launched or not, for a command that sets breakpoints."""
        if self._open_live is None:
            raise not_live(command)
        return self._open_live()


_Kind = TypeVar("_Kind", bound=Source)


def over_files(
    kind: type[_Kind], paths: Iterable[Path], arch: str | None, process: str | None
) -> _Kind:
    def open_target() -> _core.Target:
        files = made.files()
        if made.process:
            return files.open(files.name_of(made.process), made.request_of)
        return files.open_given(made.request_of)

    made = kind(open_target, "files")
    made.paths = [os.path.expanduser(os.fsdecode(path)) for path in paths]
    made.arch, made.process = arch, process
    return made
