import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

import headrace
from headrace import InputError, RuleSet, queens, read_matrix

A = np.array([[4.0, -1.5, 0], [0, 3, 0.25], [2, 0, 5]])
TRIPLETS = b"1 1 4\n1 2 -1.5\n2 2 3\n2 3 0.25\n3 1 2\n3 3 5\n"
MARKET = b"%%MatrixMarket matrix coordinate real general\n3 3 6\n" + TRIPLETS


@pytest.fixture
def file_of(tmp_path):
    def write(content, name="matrix"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


def saved(save, matrix):
    buffer = io.BytesIO()
    save(buffer, matrix)
    return buffer.getvalue()


def petsc(matrix):
    a = sp.csr_array(matrix)
    integers = np.concatenate([[1211216, *a.shape, a.nnz], np.diff(a.indptr), a.indices])
    return integers.astype(">i4").tobytes() + a.data.astype(">f8").tobytes()


def boeing(matrix):
    text = io.StringIO()
    scipy.io.hb_write(text, sp.csc_matrix(matrix))
    return text.getvalue().encode()


def collection(content):
    buffer, member = io.BytesIO(), tarfile.TarInfo("part/part.mtx")
    member.size = len(content)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zstd(content):
    """A frame of one stored block, since Python has no compressor for it before 3.14."""
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(content)]) + (8 * len(content) + 1).to_bytes(3, "little") + content


CONTENTS = {
    "Matrix Market": MARKET,
    "Harwell-Boeing": boeing(A),
    "PETSc": petsc(A),
    "npz": saved(sp.save_npz, sp.csc_array(A)),
    "npy": saved(np.save, A),
    "triplets": TRIPLETS,
    "dense": b"4,-1.5,0\n0,3,0.25\n2,0,5\n",
    "collection": collection(MARKET),
    "gzip": gzip.compress(MARKET),
    "xz": lzma.compress(MARKET),
    "bzip2": bz2.compress(MARKET),
    "zstd": zstd(MARKET),
}


@pytest.mark.parametrize("kind", CONTENTS)
def test_the_content_tells_the_format(file_of, kind):
    a = read_matrix(file_of(CONTENTS[kind]))
    assert type(a) is sp.csr_array and (a.dtype, a.indices.dtype, a.nnz) == (np.float64, np.int32, 6)
    a.data *= 2
    np.testing.assert_array_equal(a.toarray(), 2 * A)


@pytest.mark.parametrize("matrix", [A[:2] * (1 + 2j), np.zeros((4, 2))])
@pytest.mark.parametrize("save", [scipy.io.mmwrite, sp.save_npz])
def test_complex_oblong_and_empty_matrices(file_of, matrix, save):
    a = read_matrix(file_of(saved(save, sp.coo_array(matrix))))
    np.testing.assert_array_equal(a.toarray(), matrix, strict=True)


def test_one_triangle_means_what_the_caller_says(file_of):
    lower = np.array([[2, 0], [1j, 3]])
    path = file_of(saved(np.save, lower))
    for triangle, corner in [("as-declared", 0), ("keep", 0), ("mirror", 1j), ("hermitian", -1j)]:
        np.testing.assert_array_equal(read_matrix(path, triangle=triangle).toarray(), [[2, corner], [1j, 3]])
    with pytest.raises(InputError, match='only its lower triangle; pass triangle="mirror"'):
        read_matrix(path, triangle="refuse")
    with pytest.raises(InputError, match="unknown triangle 'upper'.*mirror"):
        read_matrix(path, triangle="upper")


def test_two_readings_need_a_format(file_of):
    path = file_of(b"1 1 4\n2 2 5\n3 3 6\n")
    with pytest.raises(InputError, match='pass format="dense" or format="triplets"'):
        read_matrix(path)
    np.testing.assert_array_equal(read_matrix(path, format="triplets-1").toarray(), np.diag([4, 5, 6]))
    np.testing.assert_array_equal(read_matrix(path, format="dense, no-heading").toarray(), np.loadtxt(path))
    with pytest.raises(InputError, match="^format takes dense, triplets"):
        read_matrix(path, format="mtx")


def test_errors_name_the_file_and_the_cause(file_of, tmp_path):
    with pytest.raises(InputError, match=r"caf\\xe9, line 8: .*index 7"):
        read_matrix(file_of(MARKET.replace(b"3 3 5", b"3 7 5"), os.fsdecode(b"caf\xe9")))
    with pytest.raises(InputError, match="xz data is cut short"):
        read_matrix(file_of(CONTENTS["xz"][:-30]))
    with pytest.raises(InputError, match="directory"):
        read_matrix(tmp_path)
    with pytest.raises(FileNotFoundError):
        read_matrix(tmp_path / "missing.mtx")
    with pytest.raises(TypeError, match="PathLike"):
        read_matrix(io.BytesIO(MARKET))


def test_the_gallery_and_standard_input(file_of, tmp_path, monkeypatch):
    a = read_matrix("gallery:poisson2d:10")
    assert (a.shape, a.nnz) == ((100, 100), 460)
    program = "import headrace; print(headrace.read_matrix('-').sum())"
    output = subprocess.run([sys.executable, "-c", program], input=CONTENTS["gzip"], stdout=subprocess.PIPE).stdout
    assert float(output) == A.sum()
    file_of(MARKET, "-")
    monkeypatch.chdir(tmp_path)
    assert read_matrix(Path("-")).nnz == 6


@pytest.mark.parametrize(("ending", "magic"), [("gz", b"\x1f"), ("xz", b"\xfd"), ("bz2", b"BZh"), ("zst", b"(")])
def test_rule_sets_and_checkpoints_may_be_compressed(tmp_path, ending, magic):
    rules, checkpoint = tmp_path / f"rules.hrdb.{ending}", tmp_path / f"count.{ending}"
    RuleSet.compile(["ab+c"]).save(rules)
    assert RuleSet.load(rules).patterns == ["ab+c"]
    assert [queens.count(8, checkpoint=checkpoint, device="cpu") for _ in range(2)] == [92, 92]
    assert rules.read_bytes().startswith(magic) and checkpoint.read_bytes().startswith(magic)


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(headrace.Error, match="missing/rules"):
        RuleSet.compile(["a"]).save(tmp_path / "missing" / "rules")
