"""The Matcher beside regularised CCA, Procrustes, no model and cca-zoo's DCCA; and its index beside faiss."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

import manyview as mv
from benchmarks.common import SEEDS, load, main, show, timed
from benchmarks.scale import against_faiss

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"


def multi30k(**encode):
    table = pd.read_csv(Path(os.environ["MANYVIEW_DATA"], "more", "multi30k.csv.gz"))
    data = mv.MultiView(table[["en", "de"]], text=["en", "de"], encode=encode)
    data.parts = table["part"].to_numpy()
    return data


def stamps_folder():
    """Tux Paint's pictures and their captions: the folder `stamps` of the data folder, or the one in STAMPS."""
    return Path(os.environ.get("STAMPS", Path(os.environ["MANYVIEW_DATA"], "stamps")))


def stamps():
    files = [file for file in sorted(stamps_folder().rglob("*.png")) if file.with_suffix(".txt").exists()]
    captions = [file.with_suffix(".txt").read_text().splitlines()[0] for file in files]
    table = pd.DataFrame({"picture": list(map(str, files)), "caption": captions}).drop_duplicates("caption")
    return mv.MultiView(table, encode={"caption": "auto", "picture": "auto"})


SETS = {
    "multi30k, words": multi30k,
    "multi30k, one multilingual encoder": lambda: multi30k(en="auto", de="auto"),
    "multi30k, two encoders": lambda: multi30k(en=ENGLISH, de="auto"),
    "stamps, picture to caption": stamps,
    "CUB, picture to text": lambda: load("CUB"),
    "BDGP, picture to text": lambda: (data := load("BDGP")).select(list(data.views)[:2]),
    "wikiData, picture to text": lambda: load("wikiData"),
}


def parts(data, seed):
    data = data.take(np.random.default_rng(seed).permutation(len(data)))
    return data.split() if data.parts is not None else (data[: len(data) * 7 // 10], data[len(data) * 7 // 10 :])


def recall(queries, gallery):
    cosines = normalize(queries) @ normalize(gallery).T
    return 100 * np.mean((cosines >= cosines.diagonal()[:, None]).sum(axis=1) == 1)


def features(train, test):
    """For each view, both parts: TF-IDF of words that the training part has twice, and else the values."""
    for name, view in train.views.items():
        both = view, test.views[name]
        if sparse.issparse(view):
            kept = (view > 0).sum(axis=0) > 1
            both = map(TfidfTransformer(sublinear_tf=True).fit(view[:, kept]).transform, (one[:, kept] for one in both))
        yield [np.asarray(one.toarray() if sparse.issparse(one) else one, dtype=np.float32) for one in both]


def components(both):
    return map(PCA(min(500, *both[0].shape), random_state=0).fit(both[0]).transform, both)


def cca(first, second, ridge):
    """Weighted by its correlations. Without a ridge, it is Procrustes."""
    gains = [1 if ridge is None else (one.var(0) + ridge * one.var(0).mean()) ** -0.5 for one in (first, second)]
    left, strengths, right = np.linalg.svd((first * gains[0]).T @ (second * gains[1]), full_matrices=False)
    weights = 1 if ridge is None else strengths
    return lambda one, other: ((one * gains[0]) @ left * weights, (other * gains[1]) @ right.T * weights)


def partners():
    rows = {}
    for title, make in SETS.items():
        data, runs = make(), []
        for seed in SEEDS:
            train, test = parts(data, seed)
            model, seconds = timed(mv.Matcher(random_state=seed).fit, train)
            plain = list(features(train, test))
            (a, new_a), (b, new_b), held = *map(components, plain), len(train) // 5
            ridge = max((0.01, 0.1, 1, 10), key=lambda one: recall(*cca(a[held:], b[held:], one)(a[:held], b[:held])))
            runs.append(
                {
                    "queries": len(test),
                    "Matcher": recall(*(model.transform(test.select([name])) for name in test.views)),
                    "CCA": recall(*cca(a, b, ridge)(new_a, new_b)),
                    "Procrustes": recall(*cca(a, b, None)(new_a, new_b)),
                    "no model": recall(plain[0][1], plain[1][1]) if plain[0][1].shape == plain[1][1].shape else np.nan,
                    "seconds": seconds,
                }
            )
        rows[title] = pd.DataFrame(runs).mean()
    show("Recall@1", rows)


def no_partner():
    """Half of the queries have no partner in the gallery."""
    train, test = parts(multi30k(), 0)
    found = mv.search(mv.Matcher().fit(train), test.select(["en"]), test.select(["de"])[:500], top=1)
    right, sure = found["query"] == found["match"], found["probability"] > 0.5
    row = {f"AUC of the {name}": roc_auc_score(right, found[name]) for name in ("score", "probability")}
    row |= {"right, of those over a half": right[sure].mean(), "over a half, of those right": sure[right].mean()}
    show("multi30k's words", {"per cent": 100 * pd.Series(row)})


def dcca():
    import lightning.pytorch as lightning
    import torch
    from cca_zoo.deep import DCCA, MultiviewDataset
    from torch import nn

    train, test = parts(multi30k(), 0)
    old, new = zip(*features(train, test), strict=True)
    model, seconds = timed(mv.Matcher().fit, train)
    rows = {
        "Matcher": {
            "seconds": seconds,
            "recall@1": recall(*(model.transform(test.select([one])) for one in test.views)),
        }
    }
    for epochs in (10, 50):
        torch.manual_seed(0)
        towers = [nn.Sequential(nn.Linear(view.shape[1], 512), nn.ReLU(), nn.Linear(512, 128)) for view in old]
        quiet = dict.fromkeys(("logger", "enable_progress_bar", "enable_checkpointing", "enable_model_summary"), False)
        loader = torch.utils.data.DataLoader(MultiviewDataset(list(old)), 800, shuffle=True)
        seconds = timed(lightning.Trainer(max_epochs=epochs, **quiet).fit, DCCA(128, towers, reg_covar=1e-3), loader)[1]
        outputs = (
            components([tower(torch.as_tensor(one)).detach().numpy() for one in both])
            for tower, *both in zip(towers, old, new, strict=True)
        )
        (a, new_a), (b, new_b) = outputs
        rows[f"DCCA, {epochs} epochs"] = {"seconds": seconds, "recall@1": recall(*cca(a, b, 0.01)(new_a, new_b))}
    show("multi30k's words", rows)


def gallery():
    """Each item has the words of two random sentences, less a fifth of them."""
    data, rng = multi30k(), np.random.default_rng(0)
    model, (first, second) = mv.Matcher().fit(data.split()[0]), rng.integers(len(data), size=(2, 10**6))

    def items(name, size):
        part = data.select([name]).take(first[:size])
        part.views[name] = words = part.views[name] + data.views[name][second[:size]]
        words.data *= rng.random(words.nnz) < 0.8
        return part

    index, seconds = timed(mv.SearchIndex.build, model, items("de", 10**6))
    print(f"Embedding and indexing took {seconds:.0f} s.")
    against_faiss(index, model.transform(items("en", 10_000)), ["IVF4096,Flat", "IVF4096,PQ128x4fs,RFlat", "HNSW32"])


if __name__ == "__main__":
    main(partners, no_partner, dcca, gallery)
