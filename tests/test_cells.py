"""Single cells and patients: assays, batches, markers, covariates and results for scanpy."""

import json

import anndata
import h5py
import mudata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.metrics import roc_auc_score

import manyview as mv
from tests.conftest import QUICK, accuracy, frames, planted, run

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def counts(n=300, width=2500, depth=1.0, seed=0):
    """Three types of cell, each with 40 raised genes."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(n) % 3
    means = np.exp(rng.normal(-2.5, 2.2, width)) * np.where(np.arange(width) // 40 == labels[:, None], 8, 1)
    return sparse.csr_array(rng.poisson(depth * means * rng.gamma(3, 1 / 3, (n, width)))), labels


def cells_of(values, **obs):
    ids = [f"cell{at}" for at in range(values.shape[0])]
    return anndata.AnnData(
        values, pd.DataFrame(obs, ids), pd.DataFrame(index=[f"G{at}" for at in range(values.shape[1])])
    )


def scaling(view, name="view"):
    return mv.describe({name: view})["views"][0]["scaling"]


@pytest.mark.parametrize("depth", [0.3, 1, 30])
def test_rna_is_recognised_at_any_density_and_with_a_few_fractions(depth):
    values = counts(depth=depth)[0].astype(float)
    values.data[::100] += 0.5
    assert scaling(values) == scaling(values.toarray()) == "rna"
    logs = np.log1p(1e4 * values / values.sum(axis=1)[:, None]).tocsr()
    assert depth > 1 or scaling(logs) == scaling(logs[:, :900], "rna") == "log_rna"


def test_assays_are_recognised_from_names_and_values():
    rng = np.random.default_rng(0)
    tags = rng.poisson(200, (100, 12))
    assert (scaling(tags), scaling(tags, "adt")) == ("standard", "antibody")
    assert scaling(pd.DataFrame(tags).add_suffix("_TotalSeqB")) == "antibody"
    typed = cells_of(tags)
    typed.var["feature_types"] = "Antibody Capture"
    assert scaling(typed) == "antibody"
    peaks = pd.DataFrame(rng.poisson(0.3, (100, 600)), columns=[f"chr1:{at}-{at + 9}" for at in range(600)])
    assert scaling(peaks) == "peaks"
    intensities = np.exp(rng.normal(16, 2, 200) + rng.normal(0, 0.8, (60, 200))).round()
    assert scaling(intensities * (intensities > 2e6)) == "intensity"


def test_rna_is_clustered_on_its_variable_genes_and_new_cells_are_placed(tmp_path):
    values, labels = counts()
    model = mv.AutoCluster().fit(values[:200])
    assert (accuracy(labels[:200], model.labels_), model.n_features_in_) == (1, 2500)
    mv.save(model, tmp_path / "model.manyview")
    assert accuracy(labels[200:], mv.load(tmp_path / "model.manyview").predict(values[200:].toarray())) > 0.97


def batched(n=900, n_batches=3, seed=0):
    """Each batch shifts all its samples further than the clusters lie apart, and each cluster a little more."""
    rng = np.random.default_rng(seed)
    views, labels = planted(n, 4, (20, 30), seed)
    batch = rng.integers(n_batches, size=n)
    for view in views:
        view += 1.5 * rng.normal(size=(n_batches, view.shape[1]))[batch]
        view += 0.25 * rng.normal(size=(n_batches, 4, view.shape[1]))[batch, labels]
    return views, labels, batch


@pytest.mark.parametrize(
    "model",
    [mv.AutoCluster(), mv.JWHMSC(4), mv.MvLNet(4, recipe=QUICK), mv.baselines.AMGL(4)],
    ids=lambda one: type(one).__name__,
)
def test_every_method_sees_through_batches(model):
    views, labels, batch = batched()
    assert accuracy(labels, model.fit_predict(mv.MultiView(views, batch=batch))) > 0.97
    assert accuracy(labels, mv.AutoCluster().fit_predict(views)) < 0.5


def test_a_batch_may_lack_a_view_or_a_cluster():
    views, labels, batch = batched(1200, 2)
    views[1][batch == 1] = np.nan
    kept = (batch == 0) | (labels != 3)
    assert accuracy(labels[kept], mv.AutoCluster().fit_predict(mv.MultiView(views, batch=batch).take(kept))) > 0.97


def test_new_samples_come_from_a_known_or_a_new_batch(tmp_path):
    views, labels, batch = batched(1200)
    data = mv.MultiView(views, batch=batch)
    fitted = (batch < 2) & (np.arange(1200) < 900)
    mv.save(fit := mv.AutoCluster().fit(data.take(fitted)), tmp_path / "model.manyview")
    model = mv.load(tmp_path / "model.manyview")
    assert_array_equal(model.predict(data.take(fitted)), fit.labels_)
    found = model.predict(data)
    assert accuracy(labels, found) > 0.97
    assert_array_equal(model.predict(data.take(batch == 2).with_batch(None)), found[batch == 2])
    one = np.flatnonzero((batch == 1) & ~fitted)[0]
    assert model.predict(data[one]) == found[one]


def test_correction_ignores_the_order_of_rows_and_stores_no_tiny_batch():
    views, _, batch = batched(400)
    batch[:2] = 7
    data, order = mv.MultiView(views, batch=batch), np.random.default_rng(0).permutation(400)
    model = mv.AutoCluster().fit(data)
    assert_array_equal(mv.AutoCluster().fit_predict(data.take(order)), model.labels_[order])
    assert not model.model_.correction.shifts[0][model.model_.correction.names.index("7")].any()


def test_batches_are_named_in_files_and_noticed_in_obs(folder):
    views, labels, batch = batched(400)
    rna, protein = frames(views).values()
    runs = pd.Series([f"run{at}" for at in batch], rna.index, name="run")
    anndata.AnnData(rna, runs.to_frame()).write("rna.h5ad")
    rna.join(runs).to_csv("joined.csv")
    runs[::-1].to_frame().assign(age=1).to_csv("meta.csv")
    protein.to_csv("protein.csv")
    assert "--batch run" in " ".join(run("cluster rna.h5ad protein.csv").output.split())
    for line in ("rna.h5ad --batch run", "joined.csv --batch run", "rna.h5ad --batch meta.csv:run"):
        assert "Warning" not in run(f"cluster {line} protein.csv --no-report").output
        assert accuracy(labels, pd.read_csv("manyview-results/labels.csv")["cluster"]) > 0.97
    assert "no file or column named 'lane'" in run("cluster rna.h5ad --batch lane", 1).output
    with pytest.raises(mv.InputError, match="'s000' has no batch"):
        mv.MultiView(rna, batch=runs[1:])


@pytest.mark.filterwarnings("ignore")
def test_layers_raw_obsm_and_zarr(folder):
    (first, second), _ = planted()
    cells = cells_of(first)
    cells.raw, cells.layers["twice"] = cells_of(second), 2 * first
    cells.obsm["tags"] = pd.DataFrame(second[:, :3], cells.obs_names, list("abc"))
    cells.write_zarr("cells.zarr")
    data = mv.read("cells.zarr", views=["cells", "raw", "tags"], layer="twice")
    assert_allclose(np.hstack(list(data.views.values())), np.hstack([2 * first, second, second[:, :3]]))
    assert list(data.columns["tags"]) == list("abc")
    mudata.MuData({"one": cells, "other": cells.copy()}).write("both.h5mu")
    data = mv.read("both.h5mu", views=["one", "other", "one.tags"], layer={"other": "raw"})
    assert [view.shape[1] for view in data.views.values()] == [12, 20, 3]


@pytest.mark.filterwarnings("ignore")
def test_annotations_have_levels_a_graph_and_more_than_the_clusters(folder):
    (view,), labels = planted(240, widths=(30,))
    view[:, 0] += 1.5 * (trait := np.random.default_rng(0).normal(size=240))
    cells = cells_of(view, note=pd.array([None, *map(str, range(239))], dtype="string"))
    with anndata.settings.override(allow_write_nullable_strings=True):
        cells.write("cells.h5ad", compression="gzip")
    run("cluster cells.h5ad --annotate copy.h5ad")
    with h5py.File("copy.h5ad") as file:
        assert file["X"].compression == "gzip"
    backed = mv.annotate(anndata.read_h5ad("cells.h5ad", backed="r"), model := mv.AutoCluster().fit(cells))
    for copy in (anndata.read_h5ad("copy.h5ad"), backed):
        assert accuracy(labels, copy.obs["manyview_3"]) == 1
        links = copy.obsp[copy.uns["neighbors"]["connectivities_key"]]
        assert abs(links - links.T).max() == 0
        assert (labels[links.nonzero()[0]] == labels[links.nonzero()[1]]).mean() > 0.98
        assert np.corrcoef(trait, links @ trait)[0, 1] > 0.4
        assert copy.obsm["X_manyview_map"].shape == (240, 2)
    cells.uns["neighbors"] = {"mine": 1}
    assert mv.annotate(cells, model).uns["neighbors"] == {"mine": 1}
    cells.X = view[::-1].copy()
    with pytest.raises(mv.InputError, match="not those that the model was fitted on"):
        mv.annotate(cells, model)


def test_markers_agree_with_their_definitions():
    values, _ = counts(width=600)
    model = mv.AutoCluster().fit(cells := cells_of(values))
    report, raw = mv.Report(model, cells), values.toarray()
    logs = np.log1p(raw * np.median(raw.sum(axis=1)) / raw.sum(axis=1, keepdims=True))
    assert set(report.features_by_level["level"]) == set(model.levels_)
    for row in report.features_by_level.iloc[::7].itertuples():
        inside, column = model.levels_[row.level].to_numpy() == row.cluster, logs[:, int(row.feature[1:])]
        means = column[inside].mean(), column[~inside].mean()
        found = row.mean_inside, row.mean_outside, row.effect, row.auc, row.share_inside, 2**row.log2_fold_change
        expected = *means, (means[0] - means[1]) / column.std(), roc_auc_score(inside, column)
        assert_allclose(found, [*expected, np.mean(column[inside] > 0), np.divide(*np.expm1(means))], rtol=2e-3)


def test_covariates_and_survival_against_scipy(folder):
    labels, rng = planted()[1], np.random.default_rng(0)
    meta = pd.DataFrame(
        {
            "age": rng.normal(50 + 4 * labels, 8).round(1),
            "<b>sex": rng.choice(["f", "m"], 180),
            "rare": np.where(np.arange(180) < 6, "yes", "no"),
            "days": rng.exponential(100 + 200 * (labels == 0)).round(),
            "status": rng.choice(["1:DECEASED", "0:LIVING"], 180),
        },
        pd.read_csv("rna.csv")["id"],
    )
    meta[::-1].to_csv("meta.csv")
    summary = json.loads(run("cluster rna.csv -k 2 --metadata meta.csv --survival days,status --json -o out").stdout)
    clusters = pd.read_csv("out/labels.csv")["cluster"].to_numpy()
    groups = [meta[clusters == cluster] for cluster in range(2)]
    lives = [stats.CensoredData.right_censored(one["days"], one["status"] == "0:LIVING") for one in groups]
    tests = pd.read_csv("out/covariates.csv").drop_duplicates("column").set_index("column")
    assert_allclose(
        tests["p_value"][["age", "<b>sex", "survival", "rare"]],
        [
            stats.kruskal(*(one["age"] for one in groups)).pvalue,
            stats.chi2_contingency(pd.crosstab(clusters, meta["<b>sex"].to_numpy()), correction=False).pvalue,
            stats.logrank(*lives).pvalue,
            tests["p_value"]["rare"],
        ],
        rtol=1e-4,
    )
    assert tests["test"]["rare"] == "chi-squared, by shuffling"
    assert summary["covariates"][0]["p"] == pytest.approx(4 * tests["p_value"].min(), rel=1e-4)
    page = (folder / "out/report.html").read_text()
    assert ("Kaplan-Meier" in page, "<b>sex" in page) == (True, False)
    assert pd.read_csv("out/survival.csv").groupby("cluster")["at_risk"].first().tolist() == list(map(len, groups))
    run("cluster rna.csv -o out")
    assert not (folder / "out/survival.csv").exists()
    assert "no column 'death'" in run("cluster rna.csv --metadata meta.csv --survival days,death", 1).output


def test_the_log_rank_test_of_several_clusters_is_calibrated():
    (view,), _ = planted(90, widths=(8,))
    model, rng, p_values = mv.AutoCluster(3).fit(view), np.random.default_rng(0), []
    for _ in range(150):
        meta = pd.DataFrame({"time": rng.exponential(size=90), "event": rng.random(90) < 0.7})
        report = mv.Report(model, mv.MultiView(view, metadata=meta), survival=("time", "event"))
        p_values.append(report.survival.p_value)
    assert stats.kstest(p_values, "uniform").pvalue > 0.01
    assert len(mv.plots.survival(report).axes[0].lines) == 3
