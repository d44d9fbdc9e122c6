"""How the files beside this one were made, with commit 3e139e3. They are never made again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import manyview as mv

N_FITTED, N_NEW = 30, 6
rng = np.random.default_rng(0)
classes = np.arange(N_FITTED + N_NEW) % 3
ids = [f"s{row}" for row in range(len(classes))]


def table(values, columns=None):
    frame = pd.DataFrame(np.round(values, 3), ids, columns)
    return frame if columns else frame.add_prefix("c")


def measurements(width):
    """Later samples are noisier, and the last is far from all."""
    spread = np.r_[np.full(N_FITTED, 0.4), np.full(N_NEW - 1, 0.8), 9]
    return rng.normal(size=(3, width))[classes] + spread[:, None] * rng.normal(size=(len(classes), width))


def with_gaps(frame):
    frame = frame.astype(float)
    frame.iloc[[2, N_FITTED], 1] = np.nan
    frame.iloc[[4, N_FITTED + 1]] = np.nan
    frame.iloc[N_FITTED + 2] = 0
    frame.iloc[N_FITTED + 3, 0] = -2
    return frame


def cases():
    rna, protein = table(measurements(4)), table(measurements(5))
    counts = with_gaps(table(rng.poisson(rng.lognormal(0, 1.5, (3, 8))[classes])))
    for kind in ("tfidf", "counts", "histogram", "unit"):
        yield kind, mv.AutoCluster(3, scaling={"b": kind}, max_rank=4), {"a": rna, "b": counts}, {}
    for kind in ("standard", "centred", "sample", "none"):
        yield kind, mv.AutoCluster(3, scaling={"b": kind}), {"a": rna, "b": with_gaps(protein)}, {}
    distances = cdist(protein, protein[:N_FITTED])
    links = distances.argsort(axis=1).argsort(axis=1) < 6
    for kind, values in (("distance", distances), ("kernel", np.exp(-(distances**2) / 8)), ("graph", 1.0 * links)):
        yield (
            kind,
            mv.AutoCluster(3, scaling={"b": kind}, max_rank=4),
            {"a": rna, "b": table(values, ids[:N_FITTED])},
            {},
        )
    words = np.array(
        [["Goal", "team", "球", "2nd"], ["bank", "rates", "Ökonomie", "a"], ["rain", "sun", "雨", "sun_up"]]
    )
    notes = [" ".join(rng.choice(words[one], 4)) + f", word{row}!" for row, one in enumerate(classes)]
    stages = [*np.array(["I", "II", "III"])[classes[:-2]], None, "IV"]
    stages[0] = "rare"
    clinic = rna.assign(note=notes, stage=stages, grade=classes + 1)
    yield "text", mv.AutoCluster(3), {"a": clinic.drop(columns="stage")}, {"text": ["note"]}
    yield "categorical", mv.AutoCluster(3), {"a": clinic.drop(columns="note")}, {"categorical": ["stage", "grade"]}
    views, quick = {"a": rna, "b": with_gaps(protein)}, mv.Schedule(4, 20, learning_rate=0.02)
    recipe = mv.Recipe(
        embedding_widths=(12,), embedding_schedule=quick, autoencoder_widths=(8, 4), autoencoder_schedule=quick
    )
    yield "auto", mv.AutoCluster(view_weights={"a": 2}), views, {}
    yield "jwhmsc", mv.JWHMSC(3, singular_weights=(1, 5)), views, {}
    yield "row_order", mv.JWHMSC(3, basis="row_order"), views, {}
    yield "mvlnet", mv.MvLNet(3, recipe=recipe), views, {}
    yield "autoencoder", mv.MvLNet(3, recipe=recipe, autoencoder=True), views, {}
    yield "gmc", mv.baselines.GMC(3, n_neighbours=5), views, {}
    yield "mvdmf", mv.baselines.MvDMF(3, layers=(6, 4)), views, {}


def plain(value):
    if isinstance(value, pd.DataFrame):
        return json.loads(value.to_json(orient="split"))
    if isinstance(value, np.ndarray):
        return (value.astype(float).round(6) if value.dtype.kind == "f" else value).tolist()
    return value


def answers(model, new):
    found = {name: plain(column.to_numpy()) for name, column in model.assign(new).items()}
    return found | {"embedding": plain(model.transform(new)), "shared": plain(model.transform_shared(new))}


def main(folder):
    expected = {}
    for name, model, views, expansions in cases():
        model.fit(mv.MultiView({key: view[:N_FITTED] for key, view in views.items()}, **expansions))
        mv.save(model, folder / f"{name}.manyview")
        new, loaded = {key: view[N_FITTED:] for key, view in views.items()}, mv.load(folder / f"{name}.manyview")
        expected[name] = {
            "method": type(model).__name__,
            "options": repr(dict(sorted(loaded.get_params().items()))),
            "attributes": {key: plain(item) for key, item in vars(loaded).items() if key.endswith("_")},
            "new": {key: plain(view) for key, view in new.items()},
            "answers": answers(loaded, new),
            "from a alone": answers(loaded, {"a": new["a"]}),
        }
        if name in ("auto", "mvlnet"):
            gallery = views["a"][:12] if name == "auto" else views["a"][:12].to_numpy()
            mv.save(index := mv.SearchIndex.build(model, {"a": gallery}), folder / f"{name}.index")
            expected[name]["search"] = plain(index.search(new, top=2, slack=0))
    lines = (f"{json.dumps(name)}: {json.dumps(case)}" for name, case in expected.items())
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(Path(__file__).parent)
