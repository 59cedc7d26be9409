"""Sets the figures against their baselines and targets. Only the plugin's are judged."""

from __future__ import annotations

from collections.abc import Callable

from bench.live import DELAY, Figures, Read
from bench.processes import PATIENCE, Listing
from bench.session import BARE_LLDB, HOSTS, PLUGIN, PYTHON
from bench.table import duration, judged, markdown, size, times

Row = list[str]
Cell = Callable[[Figures], tuple[str, bool]]  # The text, and whether the target holds.

_HEAD = ["Work", "Against", "Target", *HOSTS]


def _row(figures: dict[str, Figures], work: str, against: str, target: str, cell: Cell) -> Row:
    cells = {host: cell(figures[host]) for host in HOSTS}
    texts = [judged(text, holds or host != PLUGIN) for host, (text, holds) in cells.items()]
    return [work, against, target, *texts]


def _faster(ours: float, theirs: float, wanted: float) -> tuple[str, bool]:
    return f"{duration(ours)}, {times(theirs / ours)}", theirs / ours >= wanted


def _reads(reads: list[Read], most: float = float("inf")) -> tuple[str, bool]:
    total = sum(each for _, each in reads)
    bounded = most != float("inf")
    return f"{len(reads):,}, {size(total)}", not bounded or (len(reads) <= most and total <= 2**20)


def _one_class(figures: dict[str, Figures], name: str) -> list[Row]:
    first, again = figures[BARE_LLDB].first[name], figures[BARE_LLDB].repeated[name]

    def row(work: str, expression: float, target: str, cell: Cell) -> Row:
        against = f"an expression: {duration(expression)}" if expression else ""
        return _row(figures, f"`{name}`, {work}", against, target, cell)

    return [
        row("first use", first, "5× faster", lambda f: _faster(f.first[name], first, 5)),
        row("repeated", again, "no slower", lambda f: _faster(f.repeated[name], again, 1)),
        row("reads", 0, "32, 1 MiB", lambda f: _reads(f.reads[name], 32)),
        row(f"{duration(DELAY)} more a read", 0, "", lambda f: (duration(f.delayed[name]), True)),
    ]


def _counts(figures: dict[str, Figures]) -> list[Row]:
    def row(work: str, name: str, most: float = float("inf")) -> Row:
        target = "" if most == float("inf") else str(most)
        return _row(figures, f"{work}, reads", "", target, lambda f: _reads(f.reads[name], most))

    return [
        row("`methods` on a system class", "system"),
        row("`methods` in a stripped image", "stripped"),
        row("`methods` on a misspelt name", "misspelt"),
        row("`assoc OBJECT`, the table", "table", 8),
        row("`assoc OBJECT`, with the names of its values", "assoc"),
        row("`audit`", "audit"),
    ]


def _audit(figures: dict[str, Figures], usual: dict[str, Figures] | None) -> list[Row]:
    walker = figures[BARE_LLDB].audit

    def floor(f: Figures) -> tuple[str, bool]:
        ratio = f.audit / f.only_reading
        return f"{times(ratio)} of {duration(f.only_reading)}", ratio <= 3

    rows = [
        _row(
            figures,
            "`audit`",
            f"a walker: {duration(walker)}",
            "10× faster",
            lambda f: _faster(f.audit, walker, 10),
        ),
        _row(figures, "`audit`", "only reading its pages", "at most 3×", floor),
        _row(
            figures,
            "`audit`, memory",
            "the debugger before it",
            "under 500 MB",
            lambda f: (f"{f.memory / 1e6:.0f} MB", f.memory < 500e6),
        ),
    ]
    if not usual:
        return rows
    for what, field in (("time", "audit"), ("memory", "memory")):
        ratios = {h: getattr(figures[h], field) / getattr(usual[h], field) for h in HOSTS}
        cells = [judged(times(ratios[h]), h != PLUGIN or ratios[h] <= 12) for h in HOSTS]
        rows.append([f"`audit`, {what}", "the usual size", "at most 12×", *cells])
    return rows


def _against_plugin(figures: dict[str, Figures]) -> list[Row]:
    def row(work: str, seconds: Callable[[Figures], float]) -> Row:
        ratios = {host: seconds(figures[host]) / seconds(figures[PLUGIN]) for host in HOSTS[1:]}
        cells = [judged(times(ratios[h]), h != PYTHON or ratios[h] <= 2) for h in ratios]
        return [
            work,
            "the plugin's time",
            "Python LLDB 2×",
            duration(seconds(figures[PLUGIN])),
            *cells,
        ]

    return [
        row("`methods`, first use", lambda f: f.first["methods"]),
        row("`methods`, repeated", lambda f: f.repeated["methods"]),
        row("`audit`", lambda f: f.audit),
        row("`methods --all`", lambda f: f.listing),
    ]


def process(title: str, figures: dict[str, Figures], usual: dict[str, Figures] | None) -> str:
    """`usual` is given for the large size, which is the one that the targets apply to."""
    rows = [*_one_class(figures, "methods"), *_one_class(figures, "resolve"), *_counts(figures)]
    rows += [*_audit(figures, usual), *_against_plugin(figures)]
    if usual:
        return markdown(title, _HEAD, rows)
    plain = [[cell.partition(" **")[0] for cell in row[:2] + row[3:]] for row in [_HEAD, *rows]]
    return markdown(title, plain[0], plain[1:])


def files(results: dict[str, tuple[Listing, Listing, Listing]]) -> str:
    def against(ours: Listing, theirs: Listing) -> str:
        ratio = times(theirs.seconds / ours.seconds)
        if theirs.finished:
            return f"{duration(theirs.seconds)}, {ratio}"
        return f"stopped at {PATIENCE} s, over {ratio}"

    rows = [
        [
            name,
            duration(ours.seconds),
            judged(against(ours, otool), otool.seconds >= 2 * ours.seconds),
            against(ours, llvm),
        ]
        for name, (ours, otool, llvm) in results.items()
    ]
    head = [
        "File",
        "`methods --all --file`",
        "cctools' `otool -oV` (target 2×)",
        "`llvm-otool -oV`",
    ]
    return markdown("A Mach-O file", head, rows)


def loading(results: dict[str, tuple[float, float]]) -> str:
    rows = [
        [host, duration(alone), judged(f"{more * 1e3:+.0f} ms", more <= 0.050)]
        for host, (alone, more) in results.items()
    ]
    head = ["Host", "Starting the debugger and its Python", "With objcscope (target +50 ms)"]
    return markdown("Loading", head, rows)
