import os
import signal
import threading

import numpy as np
import pytest

import headrace
from headrace import queens


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("cupy")
    return request.param


def is_solution(board):
    rows = np.arange(len(board))
    return np.array_equal(np.sort(board), rows) and len(set(board + rows)) == len(set(board - rows)) == len(board)


def test_boards_are_different_solutions_and_follow_the_seed(device):
    found = queens.solve(500, boards=30, seed=2**64 - 1, device=device, memory=20_000)
    assert (found.status, found.boards.shape, found.boards.dtype) == ("solved", (30, 500), np.int32)
    assert found.device.startswith(device)
    assert all(map(is_solution, found.boards))
    assert len(np.unique(found.boards, axis=0)) == 30
    parts = []
    assert queens.solve(500, boards=30, seed=2**64 - 1, device="cpu", receive=parts.append).boards.shape == (0, 500)
    assert np.array_equal(np.concatenate(parts), found.boards)


def test_too_few_boards_is_a_status(device):
    assert queens.solve(3, device=device).boards.shape == (0, 3)
    found = queens.solve(8, boards=5, given=[(3, 1), (4, 3)], device=device)
    assert found.status == "none"
    assert sorted(found.boards.tolist()) == [[2, 5, 7, 1, 3, 0, 6, 4], [5, 2, 6, 1, 3, 7, 0, 4]]


def test_starts_get_an_answer_each(device):
    done = queens.complete([[1, -1, -1, -1], [0, -1, -1, -1]], device=device)
    assert done.boards.tolist() == [[1, 3, 0, 2], [0, -1, -1, -1]]
    assert done.answers.tolist() == ["solved", "none"]
    assert queens.complete(np.empty((0, 4), int), device=device).boards.shape == (0, 4)


def test_counts(device):
    assert queens.count(10, device=device) == 724
    assert queens.count(5, forbidden_sums=[0], forbidden_differences=[4], device=device) == 6


def test_an_interrupted_count_resumes(tmp_path):
    def interrupt(fraction, _seconds_left):
        if fraction > 0:
            raise KeyboardInterrupt

    path = tmp_path / "saved"
    with pytest.raises(KeyboardInterrupt):
        queens.count(16, checkpoint=path, progress=interrupt, device="cpu", threads=1)
    assert "solutions 0\n" not in path.read_text()
    with pytest.raises(headrace.InputError, match="16 queens, not of 15"):
        queens.count(15, checkpoint=path)
    assert queens.count(16, checkpoint=path) == 14772512
    assert os.listdir(tmp_path) == ["saved"]


@pytest.mark.parametrize("work", [lambda: queens.count(27), lambda: queens.solve(50, boards=10**12, receive=len)])
def test_ctrl_c_ends_endless_work(work):
    # A background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        work()


def test_check_names_the_clash():
    assert queens.check([1, 3, 0, 2]) is None
    assert queens.check(np.array([1, 3, 2, 0], np.uint8))[:2] == (2, 1)
    assert queens.check([4, 0, 1, 2]).other_row is None


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        (lambda: queens.solve(0), "n must be"),
        (lambda: queens.solve(8, seed=-1), "the seed must be"),
        (lambda: queens.solve(8, given=[1, 2]), "pairs"),
        (lambda: queens.solve(8, given=[(0, 0), (1, 1)]), "share a diagonal"),
        (lambda: queens.solve(10_000, memory=100), "one board of 10000 rows needs"),
        (lambda: queens.complete([[-1, -1], [0, 0]]), "start 1: the queens of rows 0 and 1"),
        (lambda: queens.check([0.5]), "integers"),
        (lambda: queens.check([2**32]), "32 bits"),
        (lambda: queens.count(100), "too large"),
    ],
)
def test_bad_input_is_named(work, cause):
    with pytest.raises(headrace.InputError, match=cause):
        work()


def test_a_random_permutation_is_repaired_and_many_queens_stay():
    start = np.random.default_rng(1).permutation(2000)
    (board,) = queens.repair([start]).boards
    assert queens.check(board) is None
    assert (board == start).mean() > 0.4
