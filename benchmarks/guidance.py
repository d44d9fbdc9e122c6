"""Five known labels per class, on the 41 sets, beside seeded k-means and label spreading."""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.semi_supervised import LabelSpreading

import manyview as mv
from benchmarks import peers
from benchmarks.common import main, score, show
from benchmarks.default import _table, _with_means


def five_labels():
    def measure(views, labels, k, seed):
        classes = pd.Series(pd.factorize(labels)[0])
        given = (
            classes.groupby(classes).cumcount() < np.clip(classes.map(classes.value_counts()) - 1, 1, 5)
        ).to_numpy()
        points, rest = peers.components(views), classes[~given]
        means = pd.DataFrame(points[given]).groupby(classes[given].to_numpy()).mean().to_numpy()
        guesses = {
            "seeded k-means": KMeans(k, init=means).fit_predict(points),
            "label spreading": LabelSpreading("knn", n_neighbors=15, alpha=0.9, max_iter=100)
            .fit(points, classes.where(given, -1))
            .transduction_,
        }
        scores = {}
        for title, count in {"k given": k, "k unknown": "auto"}.items():
            model = mv.AutoCluster(count, random_state=seed)
            scores[f"unguided, {title}"] = score(rest, model.fit_predict(views)[~given])
            names = model.fit(views, known=classes.where(given)).to_frame()["name"]
            guesses[f"guided, {title}"] = pd.to_numeric(names, errors="coerce").to_numpy()
        return scores | {title: 100 * np.mean(found[~given] == rest) for title, found in guesses.items()}

    show("Accuracy on the other rows", _with_means(_table(measure))[-3:])


if __name__ == "__main__":
    main(five_labels)
