"""Frame times of `headrace view` on a block of tetrahedra with a bore, whose cells and nodes are in no order.

python3 bench/mesh_frames.py build/bin/headrace [--side 100] [--device cuda]
"""

import argparse
import itertools
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

JOBS = {
    "the eye moves": [],
    "warped, with edges and a cut": ["--warp", "auto", "--edges", "--clip", "y"],
    "the plane moves": ["--clip", "x"],
}


def write_block(folder: Path, side: int) -> None:
    """As Gmsh's version 2.2 in bytes, with a displacement beside it."""
    random = np.random.default_rng(1)
    places = np.indices((side + 1,) * 3).reshape(3, -1).T
    points = (places + random.uniform(-0.1, 0.1, places.shape)) / side
    is_corner = (places < side).all(axis=1) & (np.hypot(*(points[:, 1:].T - 0.5)) > 0.22)
    strides = np.array([(side + 1) ** 2, side + 1, 1])
    paths = np.array([np.cumsum([0, *order]) for order in itertools.permutations(strides)])
    cells = random.permutation((np.flatnonzero(is_corner)[:, None, None] + paths).reshape(-1, 4))
    order = random.permutation(len(points))
    nodes = np.rec.fromarrays([np.arange(len(points)) + 1, *points[order].T], formats="<i4,<f8,<f8,<f8")
    elements = np.column_stack([np.arange(len(cells)), np.argsort(order)[cells]]) + 1
    parts = [
        b"$MeshFormat\n2.2 1 8\n\1\0\0\0\n$EndMeshFormat\n$Nodes\n%d\n" % len(nodes),
        nodes.tobytes(),
        b"\n$EndNodes\n$Elements\n%d\n" % len(cells),
        np.append([4, len(cells), 0], elements).astype("<i4").tobytes(),
        b"\n$EndElements\n",
    ]
    (folder / "block.msh").write_bytes(b"".join(parts))
    np.save(folder / "u.npy", np.sin(5 * np.roll(points[order], 1, axis=1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--side", type=int, default=100)
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    print("| job | cells | device | path | set-up, ms | a frame, ms |\n| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        write_block(Path(folder), arguments.side)
        for job, options in JOBS.items():
            command = [arguments.program.resolve(), "view", "block.msh", "--field", "u.npy", "--frames", ".", "--json"]
            command += ["--steps", "24", "--device", arguments.device, *options]
            ran = json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)
            if len({path.read_bytes() for path in Path(folder).glob("*.png")}) < 12:
                raise SystemExit(f"{job}: the frames do not change")
            times = f"{1e3 * ran['seconds']['setup']:.0f} | {1e3 * ran['seconds_per_frame']['draw']:.2f}"
            print(f"| {job} | {ran['cells']:,} | {ran['device']} | {ran['path']} | {times} |")


if __name__ == "__main__":
    main()
