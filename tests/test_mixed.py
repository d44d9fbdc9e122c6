"""Tables of numbers, dates, categories and text."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import manyview as mv
from tests.conftest import accuracy, planted, run, shuffled

DAY = 19_754  # 1 February 2024


def products(n=300, seed=0):
    rng, labels = np.random.default_rng(seed), np.arange(n) % 3
    words = np.array(
        [["cotton", "shirt", "slim", "blue"], ["gold", "ring", "stone", "fine"], ["car", "mat", "black", "set"]]
    )
    table = {
        "sku": [f"k{seed}-{row}" for row in range(n)],
        "title": [" ".join(rng.choice(words[label], 5)) for label in labels],
        "price": [f"${price:,.2f}" for price in rng.lognormal(2 + 2.5 * labels, 0.4)],
        "sold": [f"{10 ** rng.integers(2, 7):,}+" for _ in labels],
        "discount": [f"{rng.integers(50)}%" for _ in labels],
        "rating": np.where(rng.random(n) < 0.6, "No rating", rng.integers(1, 6, n).astype(str)),
        "added": (pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=n), "D")).strftime("%d/%m/%Y"),
        "brand": [f"b{label}{rng.zipf(1.3)}" for label in labels],
        "shop": rng.choice(["north", "south"], n),
    }
    return pd.DataFrame(table), labels


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1.99", "0", "-$2", "$1,200.50"], [1.99, 0, -2, 1200.5]),
        (["1,99 €", "2,50 €", "1.200,00 €", "3 €"], [1.99, 2.5, 1200, 3]),
        (["(12.50)", "3.25", "(1,000.75)", "7.50"], [-12.5, 3.25, -1000.75, 7.5]),
        (["($12.50)", "$3.25", "$(4.75)", "(5%)"], [-12.5, 3.25, -4.75, -0.05]),
        (["12.50-", "3.25", "4.75-", "7.50"], [-12.5, 3.25, -4.75, 7.5]),
        (["10,000+", "500+", "0", "5,000+"], [10_000, 500, 0, 5000]),
        (["5%", "12.5 %", "0.3", None], [0.05, 0.125, 0.3, np.nan]),
        (["12 kg", "3.5 kg", "7kg", "n/a"], [12, 3.5, 7, np.nan]),
        (["2024-02-01", "2024-02-02T12:00", "2024/02/03", None], DAY + np.array([0, 1.5, 2, np.nan])),
        (["01/02/2024", "13/02/2024", "02/02/24", "3.2.2024"], DAY + np.array([0, 12, 1, 2])),
        (["02/01/2024", "02/13/2024", "2/2/2024", "2/2/2024"], DAY + np.array([0, 12, 1, 1])),
        (["February 1, 2024", "2 Feb 2024", "03-Feb-24", "Feb 2024"], DAY + np.array([0, 1, 2, 0])),
    ],
)
def test_amounts_and_dates_are_numbers_from_a_file_and_from_a_frame(read, cells, values):
    table = pd.DataFrame({"id": list("pqrs"), "size": [4, 9, 2, 7], "x": cells})
    for data in (read(table.to_csv(index=False)), mv.MultiView({"a": table.set_index("id")})):
        assert_allclose(data.views["a"][:, 1], values)


def test_a_table_of_products_needs_no_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, labels = products()
    table.to_csv("products.csv", index=False)
    notes = "\n".join(json.loads(run("cluster products.csv --json").stdout)["notes"])
    for words in ("text: 'title'", "dates: 'added'", "categories: 'brand', 'shop'", "'No rating' in column 'rating'"):
        assert words in notes
    found = pd.read_csv("manyview-results/labels.csv")
    assert_array_equal(found["id"], table["sku"])
    assert_array_equal(found["cluster"], mv.AutoCluster().fit_predict(table))
    assert accuracy(labels, found["cluster"]) == 1


def test_a_saved_model_reads_even_one_new_row_as_it_read_the_table(tmp_path):
    (table, labels), (new, new_labels) = products(), products(12, seed=1)
    mv.save(mv.AutoCluster().fit(table), tmp_path / "model")
    model, new = mv.load(tmp_path / "model"), new.assign(added="01/02/2024", remark="unheard of")
    new.loc[0, "shop"], new.loc[1, "brand"] = None, None
    assert accuracy(np.r_[labels, new_labels], np.r_[model.labels_, model.predict(new)]) == 1
    for row in range(12):
        new[row : row + 1].to_csv(tmp_path / "new.csv", index=False)
        for one in (new[row : row + 1], mv.read(tmp_path / "new.csv", like=model)):
            assert_allclose(model.transform(one), model.transform(new)[row : row + 1], atol=1e-4)
    assert model.prepare(new).views["view1"][0, 4] == DAY
    with pytest.raises(mv.InputError, match="like=model"):
        model.predict(mv.MultiView(table[:3].assign(added=DAY, rating=1)))


@pytest.mark.parametrize("seed", range(3))
def test_no_category_is_simply_copied_and_no_long_tail_rules(seed):
    (points, _), labels = planted(n=600, widths=(4, 1), seed=seed + 3, noise=0.2)
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(points).add_prefix("m").assign(spent=np.exp(2 * points[:, 0] + rng.normal(size=600)))
    table = table.assign(
        sex=rng.choice(["f", "m"], 600), town=rng.choice(list("wxyz"), 600), year=rng.integers(3, size=600)
    )
    assert accuracy(labels, mv.AutoCluster(3).fit_predict(table)) > 0.98
    shares = pd.crosstab(labels, mv.AutoCluster().fit_predict(table), normalize="index")
    assert (shares.shape[1] > 1, shares.max(axis=1).min() > 0.98) == (True, True)


def test_thousands_of_brands_are_pooled():
    table, labels = products(9000)
    table["brand"] = np.where(np.arange(9000) < 7000, [f"r{row // 2}" for row in range(9000)], table["shop"])
    model = mv.AutoCluster(3).fit(table)
    assert [name for name in model.model_.encoders[0].columns if "brand" in name] == ["brand=north", "brand=south"]
    assert accuracy(labels, model.labels_) == 1


def test_a_few_text_columns_in_a_matrix_are_annotations(read):
    (points, _), labels = planted()
    table = pd.DataFrame(points).add_prefix("g").assign(tissue=np.array(["gut", "skin", "lung"])[labels])
    for data in (mv.MultiView({"a": table}), read(table.to_csv(index=False))):
        assert_allclose(data.views["a"], points)
        assert "annotations" in data.notes[0]
        assert set(mv.Report(mv.AutoCluster().fit(data), data).covariates["column"]) == {"tissue"}


@pytest.mark.parametrize("first", ["title", "shop"])
def test_a_first_column_of_text_or_categories_is_no_id(read, first):
    table = products()[0][[first, "brand", "price"]]
    data = read(table.to_csv(index=False))
    assert not data.has_ids
    assert first in data.views or f"{first}=north" in data.columns["a"]


def test_all_problems_are_told_at_once(read):
    table = products()[0].assign(label=["a", "b"] * 150, added=["01/02/2024", "03/04/2024"] * 150)
    table.loc[7, "price"], table.loc[250, "discount"] = "ask us", "lots"
    for attempt in (lambda: read(table.to_csv(index=False)), lambda: mv.MultiView(table)):
        with pytest.raises(mv.InputError, match="There are 4 problems") as caught:
            attempt()
        for words in ("'ask us'", "'lots'", "looks like class labels", "day could come first or second"):
            assert words in str(caught.value)


def test_flipkart(real):
    data = shuffled(mv.read(real / "more" / "flipkart.csv", labels="cat"))
    assert accuracy(data.labels, mv.AutoCluster(12).fit_predict(data)) > 0.75
