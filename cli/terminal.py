"""Printing for people: aligned and coloured on a terminal, paged when long, and plain in a pipe."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import click

from compounded.store.core import clock, text

COLOURS = {
    **{"proposed": "yellow", "verified": "cyan", "trusted": "blue", "autonomous": "green", "rejected": "red"},
    **{"critical": "red", "high": "yellow", "in-progress": "cyan", "completed": "green", "resolved": "green"},
    **{"ok": "green", "fixed": "cyan", "warning": "yellow", "error": "red", "live": "green", "current": "green"},
}


class Styled(NamedTuple):
    content: str
    style: str


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]


Lines = Sequence[str | Styled | Table]


def heading(content: str) -> Styled:
    return Styled(content, "bold")


def table(headings: Sequence[str], rows: Sequence[Sequence[object]], empty: str) -> Lines:
    return [Table(headings, rows)] if rows else [empty]


def patch(content: str) -> Lines:
    styles = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}
    return [Styled(line, styles.get(line[:1], "")) for line in content.splitlines()]


def is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty()) and sys.stderr.isatty()


def write(content: str) -> None:
    try:
        sys.stdout.buffer.write(text.encode(content + "\n"))
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has what it wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def warn(content: str) -> None:
    sys.stderr.buffer.write(text.printable(content + "\n").encode())
    sys.stderr.flush()


def _cells(rows: Sequence[Sequence[object]]) -> list[list[str]]:
    return [["" if cell is None else text.one_line(str(cell)[:800], 200) for cell in row] for row in rows]


def plain(lines: Lines) -> str:
    printed = []
    for item in lines:
        if isinstance(item, Table):
            rows = _cells([item.headings, *item.rows] if any(item.headings) else item.rows)
            widths = [min(max(map(len, column)), 48) for column in zip(*rows, strict=True)]
            printed += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        else:
            printed.append(text.printable(item.content if isinstance(item, Styled) else item))
    return "\n".join(printed)


def _rich(lines: Lines) -> str:
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    console = Console(color_system=None if os.environ.get("NO_COLOR") else "auto", highlight=False)
    with console.capture() as captured:
        for item in lines:
            if not isinstance(item, Table):
                content, style = item if isinstance(item, Styled) else (item, "")
                console.print(Text(text.printable(content), style), soft_wrap=True)
                continue
            rows = _cells(item.rows)
            grid = Grid(box=None, pad_edge=False, header_style="dim", show_header=any(item.headings))
            used = [at for at in range(len(item.headings)) if any(row[at] for row in rows)]
            for at in used:  # Ids, times and tiers stay whole, and prose wraps.
                grid.add_column(
                    item.headings[at], no_wrap=max(cell_len(row[at]) for row in rows) <= 16, overflow="fold"
                )
            for row in rows:
                grid.add_row(*(Text(row[at], COLOURS.get(row[at], "")) for at in used))
            console.print(grid)
    return captured.get().removesuffix("\n")


def page(lines: Lines) -> None:
    if not lines:
        return
    if not sys.stdout.isatty():
        write(plain(lines))
        return
    content = _rich(lines)
    if content.count("\n") + 2 > (os.get_terminal_size().lines or 24) and is_interactive():
        os.environ.setdefault("LESS", "FRX")
        click.echo_via_pager(content, color=True)
    else:
        write(content)


@contextmanager
def progress(activity: str) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    with Progress(
        SpinnerColumn(), "{task.description}", TimeElapsedColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        bar.add_task(activity)
        yield


@contextmanager
def counting(activity: str, total: int) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each step. Without a terminal, each tenth of the way is a line."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(activity, total=total)

        def step() -> None:
            bar.advance(task)
            if bar.disable and (done := int(bar.tasks[0].completed)) % max(total // 10, 1) == 0:
                warn(f"{activity}: {done} of {total}")

        yield step


def when(time: object) -> str:
    return clock.in_utc(str(time or ""))[:16].replace("T", " ")
