"""Runs chains, single steps and JPEG beside their baselines, and prints the tables."""

import argparse
import os
import pathlib
import sys
import tempfile

from jobs import FEW_MULTIPROCESSORS, WHOLE_GPU, Job, Results
from jobs import add_opencv_blobs, all_jobs, measure_cpu, measure_gpu, spread
from jpeg_jobs import measure_jpeg, report_jpeg
from tables import Column, print_figures, problem
from targets import CPU_TARGETS, GPU_TARGETS, NPP, OPENCV, print_targets

MAX_DEFAULT_THREADS = 8

STEP_COLUMNS: dict[str, Column] = {
    "camchain": "kernels",
    "NPP": "npp",
    "NPP / camchain": ("npp", "kernels"),
}
KERNEL_COLUMNS: dict[str, Column] = {
    "camchain": "kernels",
    "NPP": "npp",
    "copy floor": "floor",
    "NPP / camchain": ("npp", "kernels"),
    "camchain / floor": ("kernels", "floor"),
}
HOST_COLUMNS: dict[str, Column] = {
    "camchain": "host",
    "pageable + NPP": "pageable",
    "pinned + NPP": "pinned",
    "pageable / camchain": ("pageable", "host"),
    "pinned / camchain": ("pinned", "host"),
}
SELECT_COLUMNS: dict[str, Column] = {
    "points": "points",
    "camchain": "to host",
    "Thrust": "thrust",
    "Thrust / camchain": ("thrust", "to host"),
    "Thrust, list left on the GPU": "thrust on device",
}
CPU_COLUMNS: dict[str, Column] = {
    "camchain": "host",
    "OpenCV": "opencv",
    "OpenCV / camchain": ("opencv", "host"),
}
GPU_BLOBS_COLUMNS: dict[str, Column] = {
    "blobs": "blobs",
    **STEP_COLUMNS,
    "NPP's blobs": "npp blobs",
    "host to host": "host",
    "OpenCV": "opencv",
    "OpenCV / host to host": ("opencv", "host"),
}


def print_heading(baseline: str, results: Results) -> None:
    compared = {job: figures for job, figures in results.items() if "calls" in figures}
    if compared:
        print(f"\n{baseline}'s fastest calls, and the share of its bytes within 8 of camchain's:")
        for job, figures in compared.items():
            print(f"  {str(job):24} {float(figures['agreement']):7.2%}  {figures['calls']}")
        first = next(iter(compared.values()))
        print(f"\n{first['hardware']}; {baseline} {first['version']}")
    print("Microseconds a frame: medians, on random pixels.")


def print_selections(results: Results) -> None:
    print_figures("select, to the host", SELECT_COLUMNS, results, "select")
    for job, figures in results.items():
        if "thrust calls" in figures:
            print(f"  {job}: Thrust {figures['version']} is fastest with {figures['thrust calls']}")


def report_kernels(results: Results) -> None:
    whole = {job: figures for job, figures in results.items() if job.multiprocessors == WHOLE_GPU}
    print_heading("NPP", results)
    print("A * marks a time taken on the stream, for work that no graph can hold.")
    print_figures("kernels only", KERNEL_COLUMNS, results, "chains")
    print_figures("host to host", HOST_COLUMNS, whole, "chains")
    print_figures("steps at 4K, kernels only", STEP_COLUMNS, results, "steps")
    print_selections(results)
    print_figures("blobs, on masks", GPU_BLOBS_COLUMNS, results, "blobs")


def report_gpu(results: Results) -> None:
    if any(job.kind != "jpeg" for job in results):
        report_kernels(results)
    report_jpeg(results)
    if any(job.multiprocessors for job in results):
        print('\nA line that ends in "on N" ran on N multiprocessors, in a green context.')
    for reason in sorted({each["skipped"] for each in results.values() if "skipped" in each}):
        print(f"Skipped: {reason}")
    print_targets(results, GPU_TARGETS, NPP)


def measure_on_gpu(program: pathlib.Path, jobs: list[Job]) -> Results:
    results = {
        **measure_gpu(program, [job for job in jobs if job.kind != "jpeg"]),
        **measure_jpeg(program.with_name("measure-jpeg"), [j for j in jobs if j.kind == "jpeg"]),
    }
    return {job: results[job] for job in jobs}


def parse_count(text: str) -> int:
    if text != "all" and not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError("takes a number above 0, or `all`")
    return WHOLE_GPU if text == "all" else int(text)


def report_cpu(results: Results, threads: int) -> None:
    print_heading("OpenCV", results)
    print_figures(f"threads: {threads}", CPU_COLUMNS, results, "chains")
    print_figures(f"steps at 4K, threads: {threads}", CPU_COLUMNS, results, "steps")
    print_figures("blobs, on masks", {"blobs": "blobs", **CPU_COLUMNS}, results, "blobs")
    print_targets(results, CPU_TARGETS, OPENCV)


def choose(jobs: list[Job], names: list[str]) -> list[Job]:
    """`resize` stands for `resize-area` and its like too."""

    def answers_to(job: Job) -> set[str]:
        return {job.kind, job.name, job.name.partition("-")[0]}

    known = {name for job in jobs for name in answers_to(job)}
    if unknown := set(names) - known:
        sys.exit(f"Unknown: {' '.join(sorted(unknown))}. Choose from: {' '.join(sorted(known))}")
    return [job for job in jobs if not names or answers_to(job) & set(names)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["cuda", "cpu"])
    parser.add_argument(
        "program", type=pathlib.Path, help="measure-cpu, or measure-gpu with measure-jpeg beside it"
    )
    parser.add_argument("only", nargs="*", help="names, or `chains`, `steps` or `jpeg`")
    parser.add_argument(
        "--multiprocessors",
        type=parse_count,
        action="append",
        help=f"a number or `all`; may be repeated; default: all and {FEW_MULTIPROCESSORS}",
    )
    threads = min(len(os.sched_getaffinity(0)), MAX_DEFAULT_THREADS)
    parser.add_argument("--threads", type=int, default=threads, help="for the CPU and OpenCV")
    options = parser.parse_args()
    if options.threads < 1:
        parser.error("--threads must be at least 1")
    program = options.program.resolve()

    with tempfile.TemporaryDirectory() as folder:
        jobs = choose(all_jobs(pathlib.Path(folder), options.backend == "cuda"), options.only)
        if options.backend == "cuda":
            jobs = spread(jobs, options.multiprocessors or [WHOLE_GPU, FEW_MULTIPROCESSORS])
            if not jobs:
                parser.error("only chains and JPEG run on part of the GPU")
            results = measure_on_gpu(program, jobs)
            add_opencv_blobs(results, options.threads)
            report_gpu(results)
        else:
            results = {job: measure_cpu(program, job, options.threads) for job in jobs}
            add_opencv_blobs(results, options.threads)
            report_cpu(results, options.threads)

    if problems := [f"{job}: {problem(results[job])}" for job in jobs if problem(results[job])]:
        sys.exit("\n".join(["", *problems]))


if __name__ == "__main__":
    main()
