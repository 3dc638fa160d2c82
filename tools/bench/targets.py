"""What the figures are held to."""

from typing import NamedTuple

from blobs import MASKS
from jobs import Figures, Results
from steps import SELECTIONS
from tables import cell, print_table, problem, ratio


class Target(NamedTuple):
    name: str
    size: str
    what: str
    figures: tuple[str, str]  # whose ratio counts
    bound: float
    at_most: bool = False


NPP = "kernels against NPP", ("npp", "kernels")
OPENCV = "CPU against OpenCV", ("opencv", "host")
THRUST = "to the host against Thrust", ("thrust", "to host")

GPU_TARGETS = [
    Target("mask", "4K", "kernels against a copy", ("kernels", "floor"), 1.15, at_most=True),
    Target("mask", "4K", *NPP, 1),
    Target("edges", "4K", *NPP, 8),
    Target("track", "4K", *NPP, 5),
    Target("colours", "4K", *NPP, 5),
    Target("raw", "4K", *NPP, 3),
    Target("track", "4K", "host to host against pinned + NPP", ("pinned", "host"), 1.9),
    Target("track", "4K", "host to host against pageable + NPP", ("pageable", "host"), 6),
    *(Target(name, "4K", *THRUST, 1) for name in SELECTIONS),
    *(Target(f"blobs-{mask}", size, *NPP, 2) for size in ("4K", "1080p") for mask in MASKS),
]
CPU_TARGETS = [
    Target("mask", "1080p", *OPENCV, 1),
    Target("edges", "1080p", *OPENCV, 3),
    Target("track", "1080p", *OPENCV, 3),
]


def is_met(target: Target, figures: Figures) -> bool:
    measured = ratio(figures, target.figures)
    return measured <= target.bound if target.at_most else measured >= target.bound


def verdict_row(target: Target, figures: Figures) -> list[str]:
    if problem(figures):
        verdict = "no valid baseline"
    else:
        verdict = "met" if is_met(target, figures) else "MISSED"
    bound = f"{'at most' if target.at_most else 'at least'} {target.bound}x"
    title = f"{target.name} {target.size}: {target.what}"
    return [title, bound, cell(figures, target.figures), verdict]


def step_rows(results: Results) -> list[list[str]]:
    """Each step that is slower than its twin, or else the one that comes closest."""
    steps = [
        (Target(str(job), job.size, *NPP, 1), figures)
        for job, figures in results.items()
        if job.kind == "steps" and "npp" in figures and not problem(figures)
    ]
    steps.sort(key=lambda step: ratio(step[1], NPP[1]))
    return [verdict_row(*step) for step in [s for s in steps if not is_met(*s)] or steps[:1]]


def print_targets(results: Results, targets: list[Target], each_step: bool) -> None:
    measured = {(job.name, job.size): figures for job, figures in results.items()}
    rows = [
        verdict_row(target, measured[target.name, target.size])
        for target in targets
        if (target.name, target.size) in measured
    ]
    rows += step_rows(results) if each_step else []
    if rows:
        print_table([["target", "bound", "measured", "verdict"], *rows])
