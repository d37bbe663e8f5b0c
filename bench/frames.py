"""Frame times of `headrace view` by each way to OpenGL, and what a profiler sees cross the bus.

python3 bench/frames.py build/bin/headrace build/lib/libheadrace-bench-copies.so poisson2d:256 poisson3d:200
"""

import argparse
import hashlib
import itertools
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

STEPS = 12
GPU_PATHS = ("copy", "shared", "auto")


class Run(NamedTuple):
    summary: dict[str, Any]
    messages: str
    pictures: str


def view(program: str, problem: str, options: list[str], environment: dict[str, str] | None = None) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "view", f"gallery:{problem}", "--frames", folder, "--json", *options]
        ran = subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | (environment or {}))
        pictures = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(Path(folder).iterdir())))
    return Run(json.loads(ran.stdout), ran.stderr, pictures.hexdigest())


def milliseconds(run: Run) -> str:
    seconds = run.summary["seconds_per_frame"]
    total = seconds["solve"] + seconds["hand_over"] + seconds["draw"]
    return f"{1e3 * total:.2f} ({1e3 * seconds['hand_over']:.2f})"


def bytes_per_frame(program: str, profiler: str, problem: str, options: list[str]) -> float:
    """The set-up drops out of the difference between a short and a long run."""
    crossed = [
        json.loads(
            view(program, problem, [*options, "--steps", str(steps)], {"CUDA_INJECTION64_PATH": profiler}).messages
        )
        for steps in (2, STEPS)
    ]
    return float(crossed[1]["bytes"] - crossed[0]["bytes"]) / (STEPS - 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("profiler")
    parser.add_argument("problems", nargs="+")
    arguments = parser.parse_args()
    print("| problem | unknowns | CPU | GPU, copied | GPU, shared | auto |\n" + "| --- " * 6 + "|")
    for problem in arguments.problems:
        steps = ["--dt", "10", "--steps", str(STEPS)]
        cpu = view(arguments.program, problem, [*steps, "--device", "cpu"])
        gpu = [view(arguments.program, problem, [*steps, "--device", "cuda", "--path", path]) for path in GPU_PATHS]
        if len({run.pictures for run in gpu}) != 1:
            raise SystemExit(f"{problem}: the paths gave different pictures")
        if abs(cpu.summary["range"][1] / gpu[0].summary["range"][1] - 1) > 1e-5:
            raise SystemExit(f"{problem}: the devices gave different fields")
        times = " | ".join(milliseconds(run) for run in [cpu, *gpu])
        unknowns = cpu.summary["host_bytes_per_frame"] // 8
        print(f"| {problem} | {unknowns:,} | {times}, {gpu[-1].summary['path']} |", flush=True)

    for problem, path in itertools.product(arguments.problems[-2:], GPU_PATHS[:2]):
        options = ["--dt", "10", "--device", "cuda", "--path", path]
        crossed = bytes_per_frame(arguments.program, str(Path(arguments.profiler).resolve()), problem, options)
        print(f"{problem}, {path}: CUPTI saw {crossed:,.0f} bytes a frame cross the bus")


if __name__ == "__main__":
    main()
