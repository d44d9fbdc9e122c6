"""MATLAB, NumPy and single-cell files, and the limits on size."""

import gzip
import struct
import subprocess
import sys
import zipfile
import zlib

import anndata
import h5py
import mudata
import numpy as np
import pandas as pd
import pytest
import rdata
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import mmwrite, savemat

import manyview as mv
from manyview._memory import free_in_cgroups
from tests.conftest import accuracy, frames, planted, run

(A, B), Y = planted(n=30, widths=(4, 6))
ONE_HOT = np.eye(3)[Y]


def cell(*items):
    array = np.empty(len(items), dtype=object)
    for at, item in enumerate(items):
        array[at] = item
    return array


LAYOUTS = {
    "cell": {"X": cell(A, B), "Y": Y},
    "cell in columns": {"data": cell(A.T, sparse.csc_array(B.T)), "truelabel": cell(Y, Y)},
    "loose and mixed": {"colour": A, "shape": B.T, "gnd": Y[:, None], "k": 3},
    "numbered": {"x10": B, "x2": A, "gt": Y},
    "one-hot": {"fea": cell(A, B), "label": ONE_HOT},
    "one-hot of any name": {"A": A, "B": B, "T": 2 * ONE_HOT.T - 1},
    "labels of any name": {"A": A, "B": B, "who": Y + 1.0},
    "labels as words": {"A": A, "B": B, "classes": cell(*np.array(["a", "b", "c"])[Y])},
    "labels in the cell": {"data": cell(A, B, Y)},
    "cell beside matrices": {"X": cell(A, B), "joined": np.hstack([A, B]), "y": Y},
    "struct": {"set": {"X": cell(A, B), "y": Y}},
    "train and test": {"I_tr": A[:20], "T_tr": B[:20], "L_tr": Y[:20], "I_te": A[20:], "T_te": B[20:], "L_te": Y[20:]},
}


def assert_same(data):
    assert len(data.views) == 2
    for found, expected in zip(data.views.values(), (A, B), strict=True):
        assert_array_equal(found.toarray() if sparse.issparse(found) else found, expected)
    assert accuracy(Y, pd.factorize(data.labels)[0]) == 1


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("tail", [b"", b"junk after the last variable"], ids=["whole", "with junk"])
def test_matlab_layouts(tmp_path, name, tail):
    savemat(path := tmp_path / "set.mat", LAYOUTS[name], do_compression=bool(tail))
    path.write_bytes(path.read_bytes() + tail)
    assert_same(mv.read(path))


def test_matlab_version_7_3(tmp_path):
    with h5py.File(path := tmp_path / "set.mat", "w", userblock_size=512) as file:
        for name, array in {"#refs#/a": A, "#refs#/b": B, "y": Y[:, None].astype(float)}.items():
            file.create_dataset(name, data=array.T).attrs["MATLAB_class"] = np.bytes_("double")
        references = [[file["#refs#/a"].ref, file["#refs#/b"].ref]]
        file.create_dataset("X", data=references, dtype=h5py.ref_dtype).attrs["MATLAB_class"] = np.bytes_("cell")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")
    assert_same(mv.read(path))


@pytest.mark.parametrize(
    ("variables", "message", "options"),
    [
        ({"X": cell(A, B), "raw": cell(B, A), "y": Y}, r"X or raw.*--views.*raw \(cell of 2\)", {"views": ["X"]}),
        ({"A": A, "B": B, "y": Y, "gt": Y[::-1]}, "gt or y.*--labels", {"labels": "y"}),
    ],
)
def test_an_ambiguous_file_lists_its_variables_and_the_option(tmp_path, variables, message, options):
    savemat(path := tmp_path / "set.mat", variables)
    with pytest.raises(mv.InputError, match=message):
        mv.read(path)
    assert_same(mv.read(path, **options))


def test_orientation_is_asked_for_when_nothing_shows_it(tmp_path):
    savemat(path := tmp_path / "set.mat", {"X": A.T, "Y": 2 * A.T})
    with pytest.raises(mv.InputError, match="--samples"):
        mv.read(path)
    assert_array_equal(mv.read(path, samples="columns").views["Y"], 2 * A)


def test_several_labels_per_sample_are_no_view(tmp_path):
    savemat(path := tmp_path / "set.mat", {"A": A, "B": B, "labels": (A > 0) * 1.0})
    assert list(mv.read(path).views) == ["A", "B"]


def test_every_public_matlab_file_opens_without_options(real):
    for row in pd.read_csv(real / "MANIFEST.tsv", sep="\t").query("file.str.endswith('.mat')").itertuples():
        data = mv.read(real / row.file)
        assert (len(data), len(set(data.labels))) == (row.n, row.classes)
        assert sorted(view.shape[1] for view in data.views.values()) == sorted(map(int, row.view_dims.split("/")))


def test_numpy_files(tmp_path):
    np.save(tmp_path / "a.npy", A)
    sparse.save_npz(tmp_path / "b.npz", sparse.csr_array(B))
    np.save(tmp_path / "y.npy", Y)
    np.savez(tmp_path / "all.npz", first=A, second=B, labels=Y)
    assert_same(data := mv.read([tmp_path / "a.npy", tmp_path / "b.npz"], labels=tmp_path / "y.npy"))
    assert isinstance(data.views["a"].base, np.memmap)
    assert_same(mv.read(tmp_path / "all.npz"))


@pytest.mark.parametrize("save", [np.save, np.savez])
def test_pickles_are_refused(tmp_path, save):
    save(tmp_path / "objects", np.array([{}, {}]))
    with pytest.raises(mv.InputError, match=r"(?i)object"):
        mv.read(tmp_path)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_single_cell_objects_and_files(folder):
    views, labels = planted()
    rna, protein = (anndata.AnnData(table) for table in frames(views).values())
    rna.obs["kind"], rna.X = labels.astype(str), sparse.csr_matrix(rna.X)
    both = mudata.MuData({"rna": rna, "protein": protein[20:][::-1].copy()})
    model = mv.AutoCluster(3).fit(both)
    annotated = mv.annotate(both, model)
    assert "manyview" not in both.obs
    assert accuracy(labels, annotated.obs["manyview"][rna.obs_names]) == 1
    assert_array_equal(mv.annotate(both["protein"], model).obs["manyview"].astype(int), model.labels_[20:][::-1])
    both.write("both.h5mu")
    rna.write("rna.h5ad")
    assert accuracy(mv.read("both.h5mu", labels="kind").labels, model.predict(mv.read("both.h5mu"))) == 1
    run("cluster rna.h5ad protein.csv --annotate copy.h5ad")
    assert accuracy(labels, anndata.read_h5ad("copy.h5ad").obs["manyview"]) == 1
    assert "is one of the inputs" in run("cluster rna.h5ad --annotate rna.h5ad", 1).output


@pytest.mark.parametrize("suffix", ["mat", "npy", "npz", "xlsx", "parquet", "h5ad", "h5mu", "csv.gz", "docx"])
@pytest.mark.parametrize("content", [b"", b"id,x\np,1\n" * 30, b"PK\3\4" + bytes(300)], ids=["empty", "text", "zip"])
def test_a_file_of_the_wrong_kind_is_named(tmp_path, suffix, content):
    (tmp_path / f"file.{suffix}").write_bytes(content)
    with pytest.raises(mv.InputError, match=rf"file\.{suffix}"):
        mv.read(tmp_path / f"file.{suffix}")


def test_damaged_matlab_files_never_crash(tmp_path):
    savemat(path := tmp_path / "set.mat", LAYOUTS["cell"], do_compression=True)
    content = path.read_bytes()
    for end in range(130, len(content) - 100, 97):
        path.write_bytes(content[:end])
        with pytest.raises(mv.InputError, match=r"set\.mat"):
            mv.read(path)


def write_oversized(folder):
    (folder / "text.csv.gz").write_bytes(gzip.compress(b"0,0,0,0\n" * 2**20) * 1000)
    packed = zlib.compress(struct.pack("<II", 14, 4 * 10**9) + bytes(1000))
    (folder / "claim.mat").write_bytes(
        b"MATLAB 5.0".ljust(124) + b"\0\x01IM" + struct.pack("<II", 15, len(packed)) + packed
    )
    with h5py.File(folder / "claim.h5ad", "w") as file:
        file.create_dataset("X", (10**6, 10**5), "f4", chunks=True)
    for name in ("claim.npz", "claim.xlsx"):
        with zipfile.ZipFile(folder / name, "w") as archive:
            archive.writestr("a.npy", b"x")
            archive.infolist()[0].file_size = 10**11
    sparse.save_npz(folder / "shape.npz", sparse.coo_array(([1.0], ([0], [0])), shape=(10**10, 10)))
    with (folder / "model.manyview").open("wb") as file:
        file.truncate(10**10)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_oversized_files_are_refused_under_a_memory_cap(tmp_path):
    write_oversized(tmp_path)
    script = """
import pathlib, resource, psutil, manyview as mv, manyview.storage, manyview.io.tables
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**30,) * 2)
for path in pathlib.Path().iterdir():
    try:
        (mv.load if path.suffix == ".manyview" else mv.read)(path)
    except mv.InputError as error:
        print(error)
"""
    lines = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True, timeout=60
    ).stdout.splitlines()
    assert len(lines) == 7
    assert all("GB of memory" in line or "times its size" in line for line in lines), lines


def save_objects(path, variables, version="v7"):
    from matio import save_to_mat

    save_to_mat(str(path), variables, version=version)


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_matlab_strings_categoricals_tables_and_datetimes(tmp_path, version):
    words, path = np.array(["ox", "cat", "horse"])[Y], tmp_path / "set.mat"
    when = np.array([["2024-01-05"]], dtype="datetime64[ms]")
    for labels in (words.astype(np.dtypes.StringDType())[:, None], pd.Categorical(words)):
        save_objects(path, {"X": cell(A, B), "y": labels, "when": when}, version)
        assert_same(mv.read(path))
    first, second = (table.reset_index() for table in frames([A, B]).values())
    save_objects(path, {"T": first, "U": second[::-1].reset_index(drop=True), "y": Y[:, None] * 1.0}, version)
    assert_same(mv.read(path))


def test_reading_matlab_leaves_the_options_of_pandas_alone(tmp_path):
    savemat(tmp_path / "set.mat", LAYOUTS["cell"])
    kind = "pd.Index(['a']).dtype"
    script = f"import manyview as mv, pandas as pd; before = {kind}; mv.read('set.mat'); print(before == {kind})"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "True\n"


def test_triplets_are_sparse_matrices_and_no_matrix_goes_unnamed(tmp_path):
    def triplets(matrix):
        cells = sparse.coo_array(matrix)
        return np.c_[cells.row + 1, cells.col + 1, cells.data]

    savemat(path := tmp_path / "set.mat", {"A": triplets(A), "B": triplets(B), "y": np.c_[range(30), Y]})
    assert_same(mv.read(path))
    savemat(path, {"adj": cell(A @ A.T, B @ B.T), "X": A, "y": Y})
    assert list(mv.read(path).views) == ["X", "adj1", "adj2"]
    savemat(path, LAYOUTS["cell beside matrices"] | {"images": np.zeros((30, 2, 2))})
    assert [note.split()[2] for note in mv.read(path).notes if "Left out" in note] == ["images", "joined"]


@pytest.mark.parametrize("suffix", ["rds", "rda"])
def test_r_lists_of_data_frames_and_matrices(tmp_path, suffix):
    write, path = getattr(rdata, f"write_{suffix}"), tmp_path / f"set.{suffix}"
    write(path, {"X": [A, B], "y": pd.Categorical(np.array(list("abc"))[Y])})
    assert_same(mv.read(path))
    rna, protein = frames([A, B]).values()
    rna, protein = (one.set_axis(one.index.astype(object)) for one in (rna, protein[::-1].T))  # as rdata writes them
    write(path, {"rna": rna, "protein": protein, "class": Y.astype(np.int32)})
    assert_same(mv.read(path))


def test_cell_ranger_files_are_split_by_feature_type(tmp_path):
    counts = sparse.csc_array(np.abs(np.hstack([A, B]) * 3).astype(int).T)
    barcodes, names = [f"AC{at}-1" for at in range(30)], list("abcdefghia")
    types = ["Gene Expression"] * 4 + ["Antibody Capture"] * 6
    (folder := tmp_path / "matrix").mkdir()
    with gzip.open(folder / "matrix.mtx.gz", "wb") as file:
        mmwrite(file, counts)
    pd.Series(barcodes).to_csv(folder / "barcodes.tsv.gz", header=False, index=False)
    pd.DataFrame({"name": names, "type": types}).to_csv(folder / "features.tsv.gz", sep="\t", header=False)
    with h5py.File(tmp_path / "matrix.h5", "w") as file:
        parts = {key: getattr(counts, key) for key in ("data", "indices", "indptr", "shape")}
        for key, value in (
            parts | {"barcodes": barcodes, "features/name": names, "features/feature_type": types}
        ).items():
            file[f"matrix/{key}"] = value
    for data in (mv.read(folder), mv.read(tmp_path / "matrix.h5")):
        assert (list(data.ids), list(data.columns["adt"])) == (barcodes, names[4:])
        assert_array_equal(data.views["rna"].toarray(), counts[:4].T.toarray())
    whole = anndata.AnnData(counts.T.tocsr(), var=pd.DataFrame({"feature_types": types}, list("abcdefghij")))
    whole.write(tmp_path / "whole.h5ad")
    assert list(mv.read(tmp_path / "whole.h5ad").views) == ["rna", "adt"]
    assert list(mv.read(tmp_path / "whole.h5ad", like=mv.AutoCluster(3).fit({"whole": whole})).views) == ["whole"]


def test_only_damage_is_called_damage(tmp_path, monkeypatch):
    anndata.AnnData(A).write(path := tmp_path / "cells.h5ad")
    with monkeypatch.context() as patch:
        patch.setattr(anndata, "read_h5ad", lambda path: path.no_such_method())
        with pytest.raises(mv.InputError, match=r"cannot be read\. AttributeError"):
            mv.read(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(mv.InputError, match="may be damaged"):
        mv.read(path)


@pytest.mark.parametrize(
    ("line", "mount", "limit", "used"),
    [
        ("0::/job/step", "", "memory.max", "anon"),
        ("4:memory:/job/step", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_memory_limits_of_cgroups_are_seen(tmp_path, line, mount, limit, used):
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text(f"5:cpu:/\n{line}\n")
    for group, most in (("job", "1000"), ("job/step", "max")):
        (folder := tmp_path / "sys/fs/cgroup" / mount / group).mkdir(parents=True)
        (folder / limit).write_text(f"{most}\n")
        (folder / "memory.stat").write_text(f"file 500\n{used} 300\n")
    assert list(free_in_cgroups(tmp_path)) == [700]
