"""Runs the measuring programs. A job that fails costs only its own line."""

import concurrent.futures
import itertools
import os
import pathlib
import subprocess
import tempfile
from typing import NamedTuple, Optional

import blobs
import steps

HERE = pathlib.Path(__file__).resolve().parent
USUAL_SIZES = {"1080p": "1920x1080", "4K": "3840x2160"}
ODD_SIZE = "2591x1943"
SIZES = {**USUAL_SIZES, ODD_SIZE: ODD_SIZE}
CHAINS: dict[str, list[str]] = {
    **dict.fromkeys(["mask", "edges", "track", "colours"], [*USUAL_SIZES]),
    "raw": ["4K"],
    # The kernels were not tuned on these, nor on their size.
    **dict.fromkeys(["specks", "soften", "outline"], [ODD_SIZE]),
}
MAX_COMPILERS = 8

# What a measuring program printed. "failure" says why it did not finish.
Figures = dict[str, str]


class Job(NamedTuple):
    kind: str  # "chains", "steps", "select" or "blobs"
    size: str
    source: str  # a step's input format
    name: str
    config: pathlib.Path

    def __str__(self) -> str:
        return f"{self.name} {self.source or self.size}"


Results = dict[Job, Figures]


def all_jobs(folder: pathlib.Path, on_gpu: bool) -> list[Job]:
    """Writes the steps' configs into `folder`."""
    jobs = [
        Job("chains", size, "", name, HERE / f"{name}.conf")
        for size in SIZES
        for name, sizes in CHAINS.items()
        if size in sizes
    ]
    for name, step in steps.STEPS.items():
        for source, output in step.layouts:
            config = folder / f"{name}-{source}.conf"
            config.write_text(steps.config_text(name, step.settings, source, output))
            jobs.append(Job("steps", "4K", source, name, config))
    for name, settings in steps.SELECTIONS.items() if on_gpu else ():
        config = folder / f"{name}.conf"
        config.write_text(steps.config_text("select", settings, "GREY", "GREY"))
        jobs.append(Job("select", "4K", "", name, config))
    for name in (f"blobs-{mask}" for mask in blobs.MASKS):
        config = folder / f"{name}.conf"
        config.write_text(steps.config_text(name, blobs.SETTINGS, "GREY", "GREY"))
        jobs += [Job("blobs", size, "", name, config) for size in USUAL_SIZES]
    return jobs


def run(command: list[str], jobs: list[Job], cwd: Optional[str] = None) -> Results:
    """The figures of the jobs that one process finished, and of the one that ended it."""
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, cwd=cwd)
    lines, results = iter(result.stdout.split("\n")[:-1]), {}
    for job in jobs:
        figures: Figures = {}
        results[job] = figures
        for line in lines:
            if not line:
                break
            key, _, value = line.partition("\t")
            figures[key] = value
        else:
            figures["failure"] = f"{command[0]} ended with status {result.returncode}"
            break
    return results


def run_on_gpu(program: pathlib.Path, mode: str, jobs: list[Job]) -> Results:
    """The jobs have one size. They share a process, and those after a failure get a new one."""
    results: Results = {}
    while left := jobs[len(results) :]:
        configs = [str(job.config) for job in left]
        results.update(run([str(program), mode, SIZES[left[0].size], *configs], left))
    return results


def fill_kernel_cache(program: pathlib.Path, jobs: list[Job]) -> None:
    """One size serves all. What fails here fails again when it is measured."""
    distinct = [*{job.config: job._replace(size="4K") for job in jobs}.values()]
    count = min(len(os.sched_getaffinity(0)), MAX_COMPILERS, len(distinct) // 2)
    if count > 1:
        with concurrent.futures.ThreadPoolExecutor(count) as pool:
            list(
                pool.map(lambda i: run_on_gpu(program, "compile", distinct[i::count]), range(count))
            )


def measure_gpu(program: pathlib.Path, jobs: list[Job]) -> Results:
    fill_kernel_cache(program, jobs)
    results: Results = {}
    # In this order, neighbours share their input frames.
    for (kind, _), group in itertools.groupby(sorted(jobs), lambda job: (job.kind, job.size)):
        results.update(run_on_gpu(program, kind, list(group)))
    return {job: results[job] for job in jobs}


def measure_cpu(program: pathlib.Path, job: Job, threads: int) -> Figures:
    import opencv_measure  # a machine with a GPU needs no OpenCV

    size = SIZES[job.size]
    with tempfile.TemporaryDirectory() as folder:
        command = [str(program), job.kind, size, str(job.config), str(threads)]
        figures = run(command, [job], folder)[job]
        if "output size" in figures and "failure" not in figures:
            output_size = figures["output size"]
            figures.update(opencv_measure.measure(job.name, folder, size, output_size, threads))
    return figures


def add_opencv_blobs(results: Results, threads: int) -> None:
    for job, figures in results.items():
        if job.kind == "blobs" and "failure" not in figures:
            figures.update(blobs.measure_opencv(job.config, SIZES[job.size], threads))
