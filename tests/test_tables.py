"""Tables as people and spreadsheets save them."""

import csv
import gzip
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import manyview as mv

CLEAN = "id,height,weight\n007,1.5,2000.25\nRené,2.5,-3\nNA,0.125,1234.5\n"
IDS, VALUES = ["007", "René", "NA"], [[1.5, 2000.25], [2.5, -3], [0.125, 1234.5]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "clean": CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows encoding": CLEAN.encode("cp1252"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("2000,", "2.000,").replace("1234,", "1.234,"),
    "thousands commas": CLEAN.replace("2000.25", '"2,000.25"'),
    "title": "Results of 2024\n\n" + CLEAN,
    "padded title": "Results,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-01-05\nBy,lab 3\n\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("\nRen", "\n\n  \n,,\nRen") + ",,\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "spaces as separators": CLEAN.replace(",", " "),
    "spaces under a title": "The results of all our mice in spring\n\n" + CLEAN.replace(",", " "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "written by R": CLEAN.replace("id,", ""),
    "unnamed index": CLEAN.replace("id,", ","),
    "ids last": "height,weight,sample\n1.5,2000.25,007\n2.5,-3,René\n0.125,1234.5,NA\n",
    "totals": CLEAN + "Total,4.125,3231.75\n",
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "decomposed accent": CLEAN.replace("é", "e\N{COMBINING ACUTE ACCENT}"),
}


@pytest.mark.parametrize("name", SAME)
def test_a_table_saved_another_way_reads_the_same(read, name):
    data = read(SAME[name])
    assert (list(data.ids), list(data.columns["a"]), data.views["a"].tolist()) == (IDS, ["height", "weight"], VALUES)


@pytest.mark.parametrize("n_rows", [4, 150])
@pytest.mark.parametrize("ending", ["", " in 2024", ", or so", " and so on"])
def test_a_single_column_of_sentences_is_not_split_at_its_spaces(read, n_rows, ending):
    words = np.random.default_rng(0).choice(["dog", "runs", "over", "green", "grass"], (n_rows, 7))
    notes = [" ".join(row) + ending * (at % 3 == 0) for at, row in enumerate(words)]
    data = read(pd.DataFrame({"note": notes}).to_csv(index=False), text=["note"])
    assert list(data.items["note"]) == notes
    with_empty_column = pd.DataFrame({"note": notes, "": None}).to_csv(index=False)
    assert list(read(with_empty_column).items["note"]) == notes


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("涤弟襟肯", "utf-8"),
        ("Meva 👩‍💻", "utf-8"),
        ("Müller", "cp1252"),
        ("Peña", "cp1252"),
        ("Søren Åkesson", "cp1252"),
        ("佐藤さくら", "shift_jis"),
        ("Мария Иванова", "cp1251"),
    ],
)
def test_names_are_not_garbled(read, name, encoding):
    assert read(CLEAN.replace("René", name).encode(encoding)).ids[1] == name


@pytest.mark.parametrize("seed", range(60))
def test_random_tables_in_random_dialects(read, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(0, 50, (rng.integers(3, 300), rng.integers(2, 9))).round(2)
    values[1:, 1:][rng.random(values[1:, 1:].shape) < 0.1] = np.nan
    delimiter, has_header, has_ids = rng.choice(list(",;\t|")), rng.random() < 0.7, rng.random() < 0.7
    decimal, gap = (
        rng.choice(list(".,")) if delimiter != "," else ".",
        rng.choice(["", "NA", "n/a", "NaN", "null", "-"]),
    )
    ids = [rng.choice(["s{}", "{:04}", "Zoë {}", 'a,b;"{}"']).format(row) for row in range(len(values))]
    rows = [
        [name] * has_ids + [gap if np.isnan(x) else str(x).replace(".", decimal) for x in row]
        for name, row in zip(ids, values, strict=True)
    ]
    header = [["sample"] * has_ids + [f"x{at}" for at in range(values.shape[1])]] * has_header
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]).item()
    csv.writer(text := StringIO(), delimiter=delimiter, quoting=quoting).writerows(header + rows)
    data = read(text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
    assert_array_equal(data.views["a"], values)
    assert list(data.ids) == (ids if has_ids else list(range(len(values))))
    assert data.n_gaps["a"] == np.isnan(values).sum()


@pytest.mark.parametrize(
    ("content", "ids", "values"),
    [
        ("0,1,2\n5,3,4\n9,8,8\n", [0, 1], [[5, 3, 4], [9, 8, 8]]),
        (",0,1\n0,5.5,3\n1,9.5,8\n", ["0", "1"], [[5.5, 3], [9.5, 8]]),
        ("id,400,410\np,5.5,3\nq,9.5,8\n", ["p", "q"], [[5.5, 3], [9.5, 8]]),
        ("mouse,x\n1,5.5\n2,9.5\n3,1\n4,2\n", ["1", "2", "3", "4"], [[5.5], [9.5], [1], [2]]),
        ("age,x\n31,5.5\n47,9.5\n", [0, 1], [[31, 5.5], [47, 9.5]]),
        ("x\n1.5\n2.5\n", [0, 1], [[1.5], [2.5]]),
        ("id,x,y\np,TRUE,1\nq,false,2\n", ["p", "q"], [[1, 1], [0, 2]]),
        ("id,x,y\np,,\nq,1,2\nr,3,4\n", ["p", "q", "r"], [[np.nan, np.nan], [1, 2], [3, 4]]),
        ("p,NA,NA,1\nq,1,2,3\nr,3,4,5\n", ["p", "q", "r"], [[np.nan, np.nan, 1], [1, 2, 3], [3, 4, 5]]),
        ("1.0e+00  2.5e+00\n   3.0e+00 -4.0e+00\n", [0, 1], [[1, 2.5], [3, -4]]),
    ],
)
def test_headers_and_ids_are_told_from_data(read, content, ids, values):
    data = read(content)
    assert list(data.ids) == ids
    assert_array_equal(data.views["a"], values)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ([CLEAN + "007,1,2\n"], r"a\.csv: The id '007' is repeated, in data rows 1 and 4"),
        (
            [CLEAN.replace("2.5", "about 2")],
            r"a\.csv: Column 'height' holds 'about 2' in data row 2 \('René'\).*--drop",
        ),
        ([CLEAN.replace("1.5", "#DIV/0!")], "'#DIV/0!' in data row 1"),
        ([CLEAN + ",1,2\n"], "row 4 has values but no id"),
        ([CLEAN + "x,1,2,3\n"], "has 4 cells"),
        ([CLEAN.replace("\n007", "\n,cm,g\n007")], "Lines 1 and 2 could both be the header.*--header"),
        (["id;x\np;1,234\nq;2,500\n"], "1,234 could be.*--decimal"),
        (["id,x,class\np,1.5,1\nq,2,1\nr,3,2\ns,4,2\n"], "'class' of a looks like class labels.*--labels class"),
        (["id,x,class\np,1,a\nq,2,b\nr,3,a\ns,4,b\n"], "'class' of a looks like class labels"),
        ([CLEAN, "id,z\np,1\nq,2\n"], "'a' and 'b' have no ids in common"),
        (["id,iron,zinc\np,1,2\nq,3,4\n", "id,iron,zinc\nr,1,2\ns,3,4\n"], "--samples columns.*name the samples alike"),
        ([CLEAN, "z,w\n1.5,1\n2.5,1\n7,3\n"], "'b' has no ids"),
        (["x,y\n1.5,2\n3,4\n", "z,w\n1.5,1\n2.5,1\n7,3\n"], "differ in their number of rows"),
        ([""], "is empty"),
        (["id,x\n"], "no rows of data"),
        ([bytes(range(256)) * 9], r"a\.csv"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_the_way_out(read, contents, message):
    with pytest.raises(mv.InputError, match=message):
        read(*contents)


def test_options_settle_what_is_ambiguous(read):
    assert read("id;x\np;1,234\nq;2,500\n", decimal=",").views["a"].tolist() == [[1.234], [2.5]]
    assert read("id;x\np;1,234\nq;2,500\n", decimal=".").views["a"].tolist() == [[1234], [2500]]
    assert read(CLEAN.replace("\n007", "\n,cm,g\n007"), header=1).views["a"].tolist() == VALUES
    assert read("code,x\n31,5.5\n47,9.5\n", id_column="code").ids.tolist() == ["31", "47"]
    assert read("id,x\n東京,1\n大阪,2\n".encode("shift_jis"), encoding="shift_jis").ids.tolist() == ["東京", "大阪"]
    data = read("id,x,kind,note\np,1,tumour,hm\nq,2,,ah\n", labels="kind", drop=["note"])
    assert (data.labels[0], pd.isna(data.labels[1]), list(data.columns["a"])) == ("tumour", True, ["x"])


def test_a_fault_far_down_a_long_file_is_found(read):
    rows = [f"s{row},{row}.5" for row in range(150_000)]
    assert read("id,x\n" + "\n".join([*rows, "last, N/a "])).present["a"].sum() == 150_000
    with pytest.raises(mv.InputError, match="'1,234' in data row 150001"):
        read("id,x\n" + "\n".join([f"s{row},{row}" for row in range(150_000)] + ['last,"1,234"']))


def test_rows_are_matched_by_id_and_absent_ids_become_missing_views(read):
    data = read(CLEAN, "id,z\n new ,9\n NA,3\n007 ,1\n")
    assert list(data.ids) == [*IDS, "new"]
    assert_array_equal(data.views["b"].ravel(), [1, np.nan, 3, 9])
    assert data.present["a"].tolist() == [True, True, True, False]


def test_without_ids_a_blank_row_is_a_missing_view_only_if_the_tables_line_up(read):
    full = "x,y\n1.5,2\n3,4\n5,7\n"
    assert read(full, "z,w\n,\n1.5,1\n7,3\n").present["b"].tolist() == [False, True, True]
    assert read(full, "z,w\n1.5,1\n,\n2,2\n7,3\n,\n").present["b"].all()


@pytest.mark.parametrize("first", ["id,x\np,1\nq,2\nr,3\n", "probe,p,q,r\nx,1,2,3\ny,4,5,9\n"])
def test_genes_by_samples_tables_are_turned(read, first):
    data = read(first, "gene,r,q,p\nTP53,30,20,10\nMYC,3,2,1\n")
    assert (list(data.ids), list(data.columns["b"]), data.views["b"][:, 0].tolist()) == (
        list("pqr"),
        ["TP53", "MYC"],
        [10, 20, 30],
    )


def test_views_with_the_same_column_names_are_not_turned(read):
    assert read("id,x,y\np,1,2\nq,3,4\n", "id,x,y\nq,5,6\nr,7,8\n").ids.tolist() == list("pqr")


def test_a_wide_table_is_split_by_prefix(read):
    data = read("id,rna_a,protein_a,rna_b\np,1,2,3\nq,4,,6\n", split_prefix="_")
    assert data.views["rna"].tolist() == [[1, 3], [4, 6]]
    assert data.present["protein"].tolist() == [True, False]


@pytest.mark.parametrize(
    "content",
    [
        "id,kind\nNA,c\n007,a\nRené,b\n",
        "René;b\n007;a\nNA;c\n",
        "kind\na\nb\nc\n",
        "a\nb\nc\n",
        ",x\n007,a\nRené,b\nNA,c\n",
    ],
)
def test_labels_from_a_file(read, tmp_path, content):
    (tmp_path / "kinds.txt").write_text(content)
    assert list(read(CLEAN, labels=tmp_path / "kinds.txt").labels) == ["a", "b", "c"]


def test_gzip_excel_and_parquet_in_a_folder(tmp_path):
    table = pd.DataFrame(VALUES, pd.Index(IDS, name="id"), ["height", "weight"])
    (tmp_path / "packed.tsv.gz").write_bytes(gzip.compress(CLEAN.replace(",", "\t").encode()))
    table.to_parquet(tmp_path / "indexed.parquet")
    table.reset_index().to_parquet(tmp_path / "plain.parquet")
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Measured in spring"]}).to_excel(book, sheet_name="Notes", index=False)
        table.to_excel(book, sheet_name="first", startrow=2, startcol=1)
        table[::-1].to_excel(book, sheet_name="second")
        pd.Series(list("abc"), table.index, name="kind").to_excel(book, sheet_name="kinds")
    (tmp_path / "README.txt").write_text("Not a table")
    data = mv.read(tmp_path, labels="kinds")
    assert (sorted(data.views), list(data.ids), list(data.labels)) == (
        ["first", "indexed", "packed", "plain", "second"],
        IDS,
        list("abc"),
    )
    for view in data.views.values():
        assert_allclose(view, VALUES)


def test_formulas_are_defused_in_results_and_come_back_unchanged(tmp_path):
    ids = ["=1+1", "+cmd", "-x", "@SUM(A1)", "'=quoted", "-5", 'a,"b"', "007"]
    mv.write_csv(pd.DataFrame({"=x": np.arange(8.0) - 2}, pd.Index(ids, name="id")), tmp_path / "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert rows[0] == ["id", "'=x"]
    assert [row[0] for row in rows[1:]] == ["'=1+1", "'+cmd", "'-x", "'@SUM(A1)", "''=quoted", "-5", 'a,"b"', "007"]
    assert list(mv.read(tmp_path / "out.csv").ids) == ids
