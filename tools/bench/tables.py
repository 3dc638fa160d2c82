"""Figures as the cells of Markdown tables."""

from typing import Union

from jobs import SPINNING, Figures, Results

# A figure by its name, or the ratio of two.
Column = Union[str, tuple[str, str]]


def problem(figures: Figures) -> str:
    """Why the figures give no fair comparison, if they do not."""
    for run in ("", SPINNING):
        if f"{run}failure" in figures:
            return figures[f"{run}failure"]
        if float(figures.get(f"{run}agreement", 1)) < float(figures.get(f"{run}min agreement", 0)):
            return "the baseline's picture differs from camchain's, so its time proves nothing"
    if "opencv blobs" in figures and figures["opencv blobs"] != figures["blobs"]:
        return f"OpenCV finds {figures['opencv blobs']} blobs, and camchain {figures['blobs']}"
    return ""


def ratio(figures: Figures, names: tuple[str, str]) -> float:
    return float(figures[names[0]]) / float(figures[names[1]])


def cell(figures: Figures, column: Column) -> str:
    if isinstance(column, tuple):
        valid = not problem(figures) and all(name in figures for name in column)
        return f"{ratio(figures, column):.2f}x" if valid else "-"
    if column not in figures:
        return "failed" if problem(figures) else "skipped" if "skipped" in figures else "no twin"
    if figures[column].isdigit():
        return figures[column]
    return f"{float(figures[column]):.1f}" + "*" * (figures.get(f"{column} on stream") == "1")


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    print()
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        print("| " + " | ".join(cells) + " |")


def print_figures(title: str, columns: dict[str, Column], results: Results, kind: str) -> None:
    rows = [
        [str(job), *(cell(figures, column) for column in columns.values())]
        for job, figures in results.items()
        if job.kind == kind
    ]
    if rows:
        print_table([[title, *columns], *rows])
