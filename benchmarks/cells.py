"""Single cells from raw counts, with k unknown, beside scanpy, muon and Harmony."""

import os
import resource
from pathlib import Path

import anndata
import mudata
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics.cluster import contingency_matrix
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

import manyview as mv
from benchmarks.common import CELLS, SEEDS, main, score, show, timed


def load(name, seed):
    whole = mudata.read_h5mu(Path(os.environ["MANYVIEW_DATA"], "more", f"{name}.h5mu"))
    order = whole.obs_names[np.random.default_rng(seed).permutation(whole.n_obs)]
    cells = mudata.MuData({key: view[order[order.isin(view.obs_names)]].copy() for key, view in whole.mod.items()})
    cells.obs = whole.obs.loc[cells.obs_names]
    return cells


def rna_components(cells):
    import scanpy as sc

    rna = cells["rna"].copy()
    sc.pp.normalize_total(rna, target_sum=1e4)
    sc.pp.log1p(rna)
    sc.pp.highly_variable_genes(rna, n_top_genes=min(2000, rna.n_vars), subset=True)
    sc.pp.scale(rna, max_value=10)
    sc.pp.pca(rna, 50)
    return rna


def leiden(cells, seed):
    import scanpy as sc

    sc.tl.leiden(cells, flavor="igraph", n_iterations=2, random_state=seed)
    return cells.obs["leiden"].to_numpy()


def scanpy(cells, seed, batch=None, whole=False):
    import harmonypy
    import scanpy as sc

    rna = rna_components(cells)
    if batch:
        corrected = harmonypy.run_harmony(rna.obsm["X_pca"], cells.obs, batch, random_state=seed, verbose=False).Z_corr
        rna.obsm["X_pca"] = corrected if len(corrected) == rna.n_obs else corrected.T
    sc.pp.neighbors(rna, random_state=seed)
    found = leiden(rna, seed)
    if whole:
        sc.tl.umap(rna, random_state=seed)
        sc.tl.rank_genes_groups(rna, "leiden")
    return found


def wnn(cells, seed):
    import muon as mu
    import scanpy as sc

    (name,) = set(cells.mod) - {"rna"}
    other = cells[name].copy()
    if name == "atac":
        mu.atac.pp.tfidf(other)
        mu.atac.tl.lsi(other)
        other.obsm["X_pca"] = other.obsm["X_lsi"][:, 1:]
    else:
        mu.prot.pp.clr(other)
        sc.pp.pca(other, min(30, other.n_vars - 1))
    both = mu.MuData({"rna": rna_components(cells), name: other})
    for view in both.mod.values():
        sc.pp.neighbors(view, use_rep="X_pca", random_state=seed)
        view.uns["neighbors"]["params"]["use_rep"] = "obsm.X_pca"  # the spelling that muon's call into scanpy needs
        view.obsp["distances"] = sparse.csr_matrix(view.obsp["distances"])  # muon cannot index a sparse array
    mu.pp.neighbors(both, random_state=seed)
    return leiden(anndata.AnnData(obs=both.obs[[]], obsp=dict(both.obsp), uns=dict(both.uns)), seed)


def types_found(labels, clusters):
    """Those with a cluster whose F1 is over a half."""
    table = contingency_matrix(labels, clusters)
    return int(np.sum((2 * table / np.add.outer(table.sum(axis=1), table.sum(axis=0))).max(axis=1) > 0.5))


def recalls(points, labels):
    found = cross_val_predict(KNeighborsClassifier(10), points, labels, cv=3)
    return 100 * pd.Series(found == labels).groupby(labels).mean()


def _scores(title, labels, found, seconds):
    return {(title, name): score(labels, found, name.lower()) for name in ("NMI", "ARI")} | {(title, "s"): seconds}


def _show(title, rows):
    table = pd.DataFrame(rows).T.groupby(level=0, sort=False).mean()
    table.loc["mean"] = table.mean()
    show(title, table.set_axis([" ".join(column) for column in table.columns], axis=1))


def types():
    wnn(load("bmmc600", 0), 0)  # so that Numba has compiled
    scanpy(load("snare_cortex", 0), 0)
    rows = {}
    for name, seed in ((name, seed) for name in CELLS for seed in SEEDS):
        cells = load(name, seed)
        labels = cells.obs["cell_type"].to_numpy(str)
        model, seconds = timed(mv.AutoCluster(random_state=seed).fit, cells)
        row = rows[name, seed] = _scores("ours", labels, model.labels_, seconds)
        row["ours", "types"] = max(types_found(labels, level) for _, level in model.levels_.items())
        row |= _scores("scanpy", labels, *timed(scanpy, cells, seed))
        row |= _scores("WNN", labels, *timed(wnn, cells, seed))
    _show("Four labelled sets", rows)


def embedding():
    rows = {}
    for name in CELLS:
        cells = load(name, 0)
        labels = cells.obs["cell_type"].to_numpy(str)
        copy = mv.annotate(cells, mv.AutoCluster().fit(cells))
        ours = recalls(copy.obsm["X_manyview"], labels)
        theirs = recalls(rna_components(cells).obsm["X_pca"], labels)
        behind = (theirs - ours > 5).sum()
        rows[name] = {
            "ours": ours.mean(),
            "50 components": theirs.mean(),
            "types": len(ours),
            "5 points behind": behind,
        }
    show("Mean recall of the cell types by ten nearest neighbours", rows)


def batches():
    scanpy(load("pbmc_two_runs", 0), 0, "batch", True)
    rows = {}
    for seed in SEEDS:
        cells = load("pbmc_two_runs", seed)
        runs, labels = cells.obs["batch"].to_numpy(str), cells.obs["cell_type"].to_numpy(str)
        known = runs == runs[cells.obs_names.isin(cells["adt"].obs_names)][0]
        known &= ~np.isin(labels, ["", "nan", "unknown", "unlabelled"])

        def ours(batch, whole=False, cells=cells, seed=seed):
            model = mv.AutoCluster(random_state=seed).fit(data := mv.MultiView(cells, batch=batch))
            if whole:
                mv.annotate(cells, model, data)
                assert len(mv.Report(model, data).features)
            return model.labels_

        for title, (found, seconds) in {
            "ours": timed(ours, "batch"),
            "ours, uncorrected": timed(ours, None),
            "Harmony and Leiden": timed(scanpy, cells, seed, "batch"),
            "ours, with map and markers": timed(ours, "batch", True),
            "Harmony and Leiden, with map and markers": timed(scanpy, cells, seed, "batch", True),
        }.items():
            shares = pd.crosstab(found, runs, normalize="index").max(axis=1)
            rows[title, seed] = _scores("", labels[known], found[known], seconds)
            rows[title, seed] |= {("", "clusters"): len(shares), ("", "of one run"): (shares > 0.95).sum()}
    _show("pbmc_two_runs", rows)


def harm():
    """What correction costs where there is nothing to correct, and where one batch lacks a type."""
    rows = {}
    for name, seed in ((name, seed) for name in CELLS for seed in SEEDS):
        cells = load(name, seed)
        labels = cells.obs["cell_type"].to_numpy(str)
        batch, row = np.random.default_rng(seed).integers(2, size=len(labels)), {}
        alone = labels == pd.Series(labels).value_counts().index[2]
        for title, given in {"none": None, "random": batch, "one type in one batch": batch * ~alone}.items():
            model = mv.AutoCluster(random_state=seed).fit(mv.MultiView(cells, batch=given))
            table = max((contingency_matrix(alone, level) for _, level in model.levels_.items()), key=_f1)
            row |= {(title, "NMI"): score(labels, model.labels_, "nmi"), (title, "F1"): 100 * _f1(table)}
        rows[name, seed] = row
    _show("NMI, and the F1 of the third largest type at its best level", rows)


def _f1(table):
    return (2 * table[1] / (table[1].sum() + table.sum(axis=0))).max()


def _generate(n_cells, rng):
    """Each cell is a Poisson draw around the mean of eight real ones of one type, with 26,000 more rare genes."""
    cells = load("pbmc10k_cite", 0)
    order = np.argsort(types := cells.obs["cell_type"].to_numpy(str))
    real, (_, starts, sizes) = sparse.csr_array(cells["rna"].X)[order], np.unique(types[order], True, False, True)
    labels = rng.choice(len(sizes), n_cells, p=sizes / sizes.sum())
    # Filled in place, as stacking blocks would take more memory than the fit does.
    values, columns, ends = (
        np.empty(720 * n_cells + 10**7, np.float32),
        np.empty(720 * n_cells + 10**7, np.int32),
        [[0]],
    )
    for own in np.array_split(labels, n_cells // 5000):
        block = sum(real[starts[own] + rng.integers(sizes[own])] for _ in range(8))
        block.data = rng.poisson(block.data / 8).astype(np.float32)
        rare = sparse.random_array((len(own), 26_000), density=0.012, format="csr", dtype=np.float32, rng=rng)
        block = sparse.hstack([block, rare.ceil()], format="csr")
        block.eliminate_zeros()
        part = slice(ends[-1][-1], ends[-1][-1] + block.nnz)
        values[part], columns[part] = block.data, block.indices
        ends.append(part.start + block.indptr[1:])
    ends = np.concatenate(ends).astype(np.int32)
    return sparse.csr_array((values[: ends[-1]], columns[: ends[-1]], ends), (n_cells, 30_000)), labels


def large():
    counts, labels = _generate(500_000, rng := np.random.default_rng(0))
    data = mv.MultiView({"rna": counts}, batch=rng.integers(4, size=len(labels)))
    model, seconds = timed(mv.AutoCluster().fit, data)
    row = {"millions of counts": counts.nnz / 1e6, "seconds": seconds, "NMI": score(labels, model.labels_, "nmi")}
    row["seconds for markers and the page"] = timed(mv.Report(model, data).html)[1]
    row["peak GB"] = resource.getrusage(0).ru_maxrss / 1e6
    show("500,000 cells x 30,000 genes, in four batches; the peak includes the input", {"ours": row})


if __name__ == "__main__":
    main(large, types, embedding, batches, harm)
