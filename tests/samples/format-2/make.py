"""How the files beside this one were made. They cover what format 1 lacks, and are never made again."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import manyview as mv
from manyview.tasks import index, inverted

N_FITTED, N_NEW = 72, 6
rng = np.random.default_rng(0)
classes = np.arange(N_FITTED + N_NEW) % 3
ids = [f"s{row}" for row in range(len(classes))]


def table(values):
    return pd.DataFrame(np.round(values, 3), ids).add_prefix("c")


def measurements(width):
    """Later samples are noisier, and the last is far from all."""
    spread = np.r_[np.full(N_FITTED, 0.4), np.full(N_NEW - 1, 0.8), 9]
    return rng.normal(size=(3, width))[classes] + spread[:, None] * rng.normal(size=(len(classes), width))


def cases():
    """The name, the estimator, the views, and further arguments of MultiView."""
    first, second = table(measurements(4)), table(measurements(5))
    counts = table(rng.poisson(rng.lognormal(0.5, 1.5, (3, 8))[classes]))
    for kind in ("rna", "log_rna", "antibody", "peaks", "intensity"):
        yield kind, mv.AutoCluster(3, scaling={"b": kind}, max_rank=4), {"a": first, "b": counts}, {}
    products = first.assign(
        price=[f"${price:,.2f}" for price in rng.lognormal(3 + 2 * classes)],
        sold=[f"{day}/{1 + 4 * one}/2020" for day, one in zip(rng.integers(1, 29, len(ids)), classes, strict=True)],
        colour=np.array(["red", "green", "blue"])[classes],
        shop=rng.choice(["north", "south"], len(ids)),
    )
    yield "mixed", mv.AutoCluster(3), {"a": products}, {}
    runs = rng.choice(["monday", "friday"], len(ids))
    shifted = first + np.outer(runs == "friday", [1, -1, 0.5, 0])
    yield "batches", mv.AutoCluster(3), {"a": shifted, "b": second}, {"batch": runs}
    views, quick = {"a": first, "b": second}, mv.Schedule(4, 20, learning_rate=0.02)
    yield "levels", mv.AutoCluster(), views, {}
    yield "known", mv.AutoCluster(), views, {}
    recipe = mv.Recipe(embedding_widths=(12,), embedding_schedule=quick)
    yield "mvlnet", mv.MvLNet(3, recipe=recipe), views, {}
    yield (
        "published",
        mv.MvLNet(3, n_components=3, self_training=False, recipe=replace(recipe, batch_neighbours=5)),
        views,
        {},
    )
    yield "cca", mv.baselines.CCA(3), views, {}
    shared = rng.normal(size=(len(ids), 18))
    yield "matcher", mv.Matcher(), {name: table(shared + 0.3 * rng.normal(size=shared.shape)) for name in "ab"}, {}


def plain(frame):
    return json.loads(frame.to_json(orient="split", double_precision=6))


def main(folder):
    index._EXACT_UP_TO, inverted._FEWEST_MEMBERS = 10, 2  # so that a small gallery gets an inverted file
    expected = {}
    for name, model, views, options in cases():
        data = mv.MultiView(
            {key: view[:N_FITTED] for key, view in views.items()},
            **{key: value[:N_FITTED] for key, value in options.items()},
        )
        model.fit(data, **({"known": {"s0": "T", "s3": "T", "s1": "B", "s4": "B"}} if name == "known" else {}))
        mv.save(mv.SearchIndex.build(model, data) if name == "matcher" else model, folder / f"{name}.manyview")
        new = {key: view[N_FITTED:] for key, view in views.items()}
        options = {key: value[N_FITTED:].tolist() for key, value in options.items()}
        case = expected[name] = {"new": {key: plain(view) for key, view in new.items()}, "options": options}
        data = mv.MultiView(new, **options, like=model)
        case["answers"] = {"embedding": plain(pd.DataFrame(model.transform(data)))}
        if name == "matcher":
            case["answers"]["search"] = plain(mv.load(folder / "matcher.manyview").search({"a": new["a"]}, top=2))
        else:
            case["answers"] |= {str(level): plain(model.assign(data, level)) for level in model.levels_}
    lines = (f"{json.dumps(name)}: {json.dumps(case)}" for name, case in expected.items())
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(Path(__file__).parent)
