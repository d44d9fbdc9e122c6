"""Ids and orientation, decided from all files together."""

import re
import uuid

import anndata
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import manyview as mv
from tests.conftest import accuracy, frames, planted, run

N = 24
A, B = (np.random.default_rng(width).normal(8, 2, (N, width)).round(3) for width in (9, 5))
SAMPLES, NUMBERS = [f"m{at}q" for at in range(N)], np.random.default_rng(0).choice(10**6, N, replace=False) + 10**6
ORDER = np.random.default_rng(1).permutation(N)


def table(values, ids=SAMPLES, key="id", prefix="g"):
    return pd.DataFrame(values, pd.Index(ids, name=key), [f"{prefix}{at}z" for at in range(values.shape[1])])


def second(ids=SAMPLES, key="id"):
    return table(B, ids, key, "p").iloc[ORDER]


def assert_paired(data):
    assert_allclose(np.hstack(list(data.views.values())), np.hstack([A, B]))


def with_descriptions(turned, **columns):
    return pd.concat([pd.DataFrame(columns, turned.index), turned], axis=1)


SPELLINGS = {
    "case": ([f"Pt{at}a" for at in range(N)], [f"PT{at}A" for at in range(N)]),
    "float": (NUMBERS, NUMBERS * 1.0),
    "padded": ([f"{at + 1:03}" for at in range(N)], range(1, N + 1)),
    "partly padded": ([f"S{at:02}" for at in range(N)], [f"S{at}" for at in range(N)]),
    "R": ([f"{at}-b 1" for at in range(N)], [f"X{at}.b.1" for at in range(N)]),
    "10x": ([f"{'ACGT'[at % 4] * 8}{'ACGTAC'[at // 4] * (at // 4 + 1)}" for at in range(N)],) * 2,
}
SPELLINGS["10x"] = SPELLINGS["10x"][0], [f"{one}-1" for one in SPELLINGS["10x"][0]]


@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.parametrize("turned", [False, True])
def test_ids_that_differ_in_spelling_are_matched_with_a_note(read, name, turned):
    ids, others = SPELLINGS[name]
    other = second(others)
    data = read(table(A, ids).to_csv(), (other.T.rename_axis("protein") if turned else other).to_csv())
    assert_paired(data)
    assert any("spelled differently" in note for note in data.notes)


@pytest.mark.parametrize("seed", range(80))
def test_tables_in_any_arrangement_are_paired_right_or_refused_with_a_hint_that_works(read, seed):
    rng = np.random.default_rng(seed)
    ids = [SAMPLES, NUMBERS, [f"TCGA-AB-{at:04}" for at in range(N)], [f"S{at:02}" for at in range(N)]][seed % 4]
    turned, contents = rng.random(2) < 0.5, []
    same_features = rng.random() < 0.3
    for at, values in enumerate((A, B)):
        frame = table(values, ids, rng.choice(["id", "MRN", "who", "sample"]), "g" if same_features else "gp"[at])
        frame = frame.iloc[ORDER] if at else frame
        if turned[at]:
            frame = frame.T.rename_axis(index=rng.choice(["gene", "Hugo_Symbol", "sample", None]), columns=None)
            if rng.random() < 0.5:
                frame = with_descriptions(frame, Entrez_Gene_Id=7000 + 3 * np.arange(len(frame)), kind="coding")
            contents.append(frame.to_csv(sep="\t", index_label=None if frame.index.name else False))
        else:
            frame.insert(rng.choice([0, 0, 2, frame.shape[1]]), frame.index.name, frame.index)
            frame = frame.reset_index(drop=True)
            contents.append(frame.to_csv(index=rng.random() < 0.4))
    try:
        data = read(*contents)
    except mv.InputError as error:
        assert "--samples" in str(error)
        data = read(*contents, samples="columns" if turned[0] else "rows")
    assert_paired(data)


@pytest.mark.parametrize(
    "contents",
    [
        (table(A, range(N), None).to_csv(), table(B, range(1, N + 1), None, "p").to_csv()),
        (table(A, range(1, N + 1), "no").to_csv(), table(B, prefix="p").to_csv(index=False)),
        (table(A, range(N), None).to_csv(), second(range(N), None).to_csv()),
        (table(A, range(1, N + 1), "mouse").to_csv(), second(range(1, N + 1), "animal").to_csv()),
    ],
    ids=["pandas and R", "in one table only", "a shuffled index", "under two names"],
)
def test_row_numbers_pair_rows_and_are_no_features(read, contents):
    assert_paired(data := read(*contents))
    assert data.ids[0] == contents[0].splitlines()[1].split(",")[0]


def test_a_sorted_feature_is_an_id_only_with_a_note(read):
    incomes = table(A, np.sort(NUMBERS), "income").to_csv()
    assert "'income'" in read(incomes).notes[0]
    assert read(incomes, id_column="").views["a"].shape == (N, 10)
    assert read(incomes, table(B, prefix="p").to_csv(index=False)).views["a"].shape == (N, 10)


def test_barcodes_of_two_lengths_are_joined_on_request(read):
    contents = (
        table(A, [f"TCGA-AB-{at:04}-01A-11R" for at in range(N)]).to_csv(),
        second([f"TCGA.AB.{at:04}.01" for at in range(N)]).to_csv(),
    )
    with pytest.raises(mv.InputError, match="--match-ids prefix"):
        read(*contents)
    assert_paired(read(*contents, match_ids="prefix"))
    with_normal = contents[1].replace("0003.01", "0003.11")
    assert len(read(contents[0], with_normal, match_ids="prefix")) == N + 1


@pytest.mark.parametrize(
    ("others", "message"),
    [
        ([f"{one}-rep1" if at % 2 else one for at, one in enumerate(SAMPLES)], "--match-ids prefix"),
        (["M0Q", "M0q", *SAMPLES[2:]], "no pairing is certain"),
    ],
)
def test_near_misses_never_add_samples_silently(read, others, message):
    contents = table(A).to_csv(), second(others).to_csv()
    with pytest.raises(mv.InputError, match=message):
        read(*contents)
    assert len(read(*contents, match_ids="exact")) > N


def test_ids_that_differ_in_their_accents_name_the_encoding(read):
    with pytest.raises(mv.InputError, match="--encoding"):
        read(table(A, ["Müller", *SAMPLES[1:]]).to_csv(), second(["MÃ¼ller", *SAMPLES[1:]]).to_csv())


KINDS = list("abc") * (N // 3)


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("data_numbered", [False, True])
def test_numbered_labels_do_not_slip_by_a_row(read, tmp_path, start, shuffle, data_numbered):
    labels = pd.Series(KINDS, range(start, start + N), name="x")
    labels = labels.iloc[ORDER] if shuffle else labels
    labels.to_csv(path := tmp_path / "kinds.txt")
    assert list(read(pd.DataFrame(A).add_prefix("g").to_csv(index=data_numbered), labels=path).labels) == KINDS
    assert list(mv.MultiView([A], labels=labels).labels) == KINDS


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_labels_are_one_column_of_a_sample_sheet(read, tmp_path, suffix):
    sheet = pd.DataFrame({"age": range(N), "who": [one.upper() for one in SAMPLES], "kind": KINDS}).iloc[ORDER]
    getattr(sheet, {"xlsx": "to_excel"}.get(suffix, f"to_{suffix}"))(path := tmp_path / f"meta.{suffix}", index=False)
    with pytest.raises(mv.InputError, match="FILE:kind"):
        read(table(A).to_csv(), labels=path)
    assert list(read(table(A).to_csv(), labels=f"{path}:kind").labels) == KINDS
    with pytest.raises(mv.InputError, match="no column 'type'"):
        read(table(A).to_csv(), labels=f"{path}:type")


def test_merged_cells_label_all_their_samples(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    for row in [["kind", "id", "x"], ["a", "p", 1], [None, "q", 2], ["b", "r", 3], [None, "s", 4]]:
        sheet.append(row)
    sheet.merge_cells("A2:A3")
    sheet.merge_cells("A4:A5")
    book.save(tmp_path / "book.xlsx")
    assert list(mv.read(tmp_path / "book.xlsx", labels="kind").labels) == list("aabb")


GENES = table(A).T.rename_axis(index="gene", columns=None)
BODY = GENES.to_csv(sep="\t", header=False)
HEADER = "\t".join(SAMPLES)
FEATURES_IN_ROWS = {
    "featureCounts": "# Program:featureCounts\n"
    + with_descriptions(GENES.rename_axis("Geneid"), Chr=1, Start="1;5", End=9, Strand="+", Length=8).to_csv(sep="\t"),
    "GCT 1.2": f"#1.2\n9\t{N}\nName\tDescription\t{HEADER}\n" + BODY.replace("z\t", "z\tna\t"),
    "GCT 1.3": f"#1.3\n9\t{N}\t1\t1\nid\tscore\t{HEADER}\nage\tna" + "\t50" * N + "\n" + BODY.replace("z\t", "z\t7\t"),
    "GEO": f'!Series_title\t"An "odd title"\n!Sample_title\t{HEADER}\n!series_matrix_table_begin\n"ID_REF"\t{HEADER}\n'
    f"{BODY}!series_matrix_table_end\n",
    "taxonomy last": "# Constructed from biom file\n" + GENES.rename_axis("#OTU ID").assign(taxonomy="k; p").to_csv(),
    "numbered genes": GENES.set_axis(pd.Index(NUMBERS[:9], name="Entrez_Gene_Id")).to_csv(),
    "repeated and blank names": GENES.rename(index={"g1z": "g0z", "g2z": ""}).to_csv(),
    "accessions and no corner": GENES.set_axis([f"ENSG{at:011}" for at in range(9)]).to_csv(index_label=False),
    "symbols": GENES.set_axis(["TP53", "CD4", "IL6", "MYC", "KRT5", "EGFR", "ACTB", "SOX2", "ALB"]).to_csv(),
    "an unknown description": with_descriptions(GENES, weight=np.arange(9) * 1e4).to_csv(),
    "counters' rows": f"gene\t{HEADER}\nN_unmapped" + "\t9" * N + f"\n{BODY}__no_feature" + "\t9" * N,
    "totals": GENES.assign(Total=1).to_csv() + "Total" + ",9" * (N + 1),
}


@pytest.mark.parametrize("name", FEATURES_IN_ROWS)
def test_one_table_with_features_in_rows(read, name):
    data = read(FEATURES_IN_ROWS[name])
    assert list(data.ids) == SAMPLES
    assert_allclose(data.views["a"], A)
    assert_paired(read(FEATURES_IN_ROWS[name], second().to_csv()))


def test_levels_that_differ_like_those_of_genes_raise_the_question(read):
    counts = table(np.round(A * 4.0 ** np.arange(9)).repeat(2, axis=1)).T.rename_axis(columns=None).to_csv()
    with pytest.raises(mv.InputError, match="--samples columns"):
        read(counts)
    assert list(read(counts, samples="columns").ids) == SAMPLES


@pytest.mark.parametrize("header", ["2019,2020,2024,2025,2026", "0,6,12,24,48", "5,1,20,10,2"])
@pytest.mark.parametrize("ids", [SAMPLES, [chr(65 + at) * 3 for at in range(N)]])
def test_a_header_of_numbers_is_no_sample(read, header, ids):
    data = read(f"country,{header}\n" + table(B, ids).to_csv(header=False))
    assert (list(data.ids), list(data.columns["a"])) == (ids, header.split(","))


def test_closing_rows_are_summaries_only_in_the_company_of_a_mean(read):
    assert len(read(table(A, [*SAMPLES[:-3], "Mean", "SD", "Max"]).to_csv())) == N - 3
    assert len(read(table(A, [*SAMPLES[:-1], "Max"]).to_csv())) == N


def test_patterns_pick_the_measured_columns(read):
    proteins = with_descriptions(GENES.add_prefix("LFQ "), Peptides=3).join(GENES.add_prefix("iBAQ ") * 2)
    data = read(proteins.to_csv(), second().to_csv(), columns={"a": "LFQ *"})
    assert list(data.ids) == SAMPLES
    assert_paired(data)
    wide = table(A).join(second()).assign(note="unused").to_csv()
    assert_paired(read(wide, columns={"rna": "g*", "protein": ["p0z", "p[1-9]z"]}))
    with pytest.raises(mv.InputError, match=re.escape("No column is like 'x*'")):
        read(wide, columns={"a": "x*"})


def test_limits_of_detection_and_words_for_gaps(read):
    data = read("id,x,y\np,<LOD,-999\nq,2,<0.5\nr,5,ND\ns,BDL,refused\nt,7,3\n", missing=["-999", "Refused"])
    assert_array_equal(data.views["a"].T, [[2, 2, 5, 2, 7], [np.nan, 0.5, np.nan, np.nan, 3]])


@pytest.mark.parametrize("columns", [["sample", "feature", "view", "value"], ["view", "gene", "value", "who"]])
def test_a_long_table_gives_its_views(read, columns):
    long = pd.concat({"rna": table(A).stack(), "protein": second().stack()}).reset_index()
    long.columns = ["view", "sample", "feature", "value"]
    long["who"], long["gene"] = long["sample"], long["feature"]
    assert_paired(data := read(long[columns].to_csv(index=False)))
    assert list(data.views) == ["rna", "protein"]
    with pytest.raises(mv.InputError, match="long form"):
        read(pd.concat([long, long[:1]])[columns].to_csv(index=False))


@pytest.mark.parametrize("n_rows", [20, 20_000])
def test_a_quotation_mark_swallows_no_rows(read, n_rows):
    lines = ["id\tx\ttext", *(f"s{at}\t{at}.5\tsome words" for at in range(n_rows))]
    lines[-9], lines[-4] = lines[-9].replace("some", '"some'), lines[-4] + '"'
    assert len(read("\n".join(lines), text="text")) == n_rows
    lines[-4] = lines[-4].replace('some words"', '"a\tb"')
    with pytest.raises(mv.InputError, match=f"quotation mark in line {n_rows - 7}"):
        read("\n".join(lines), text="text")


def test_long_cells_and_cells_of_several_lines(read):
    texts = ["word " * 40_000, "one, two\nthree", "four"]
    data = read(pd.DataFrame({"id": list("pqr"), "text": texts}).to_csv(index=False), text="text")
    assert data.views["text"].sum(axis=1).tolist() == [40_000, 3, 1]


@pytest.mark.parametrize("shape", [(5, 30_000), (30_000, 5)])
def test_wide_and_tall_tables_give_the_same_numbers(read, shape):
    values = np.random.default_rng(0).normal(size=shape).round(4)
    values[3, 3] = np.nan
    frame = table(values, [f"s{at}" for at in range(len(values))])
    assert_array_equal(read(frame.to_csv(na_rep="NA")).views["a"], values)


def test_parquet_indexes_vectors_and_uuids(tmp_path):
    def read(first, other):
        for name, one in zip("ab", (first, other), strict=True):
            pyarrow.parquet.write_table(pa.table(one), tmp_path / f"{name}.parquet")
        return mv.read(tmp_path)

    data = read(table(A, pd.RangeIndex(N), None), table(B, pd.RangeIndex(N), None, "p")[10:])
    assert_array_equal(data.views["b"][10:], B[10:])
    assert_paired(
        read(table(A, NUMBERS, "MRN").reset_index(), second(NUMBERS, "MRN").reset_index().set_axis(ORDER[::-1]))
    )
    ids = [uuid.UUID(int=int(number)) for number in NUMBERS]
    vectors = {"key": pa.array([one.bytes for one in ids], pa.uuid()), "embedding": A.tolist()}
    assert_paired(read(vectors, second(list(map(str, ids)))))
    pd.DataFrame({"id": SAMPLES, "image": list(A), "caption": list(B)}).to_parquet(tmp_path / "both.parquet")
    assert_paired(mv.read(tmp_path / "both.parquet"))


@pytest.mark.filterwarnings("ignore:Variable names")
@pytest.mark.parametrize("wrap", [lambda frame: frame, anndata.AnnData], ids=["pandas", "anndata"])
def test_repeated_column_names_are_kept_and_matched(wrap):
    views, _ = planted(widths=(30, 20))
    rna = frames(views)["rna"].rename(columns={"rna_7": "rna_3"})
    model = mv.AutoCluster(3).fit(wrap(rna))
    assert list(mv.MultiView(wrap(rna)).columns["view1"]) == list(rna.columns)
    assert_allclose(model.transform(wrap(rna.sort_index(axis=1, kind="stable"))), model.transform(wrap(rna)), atol=1e-5)


def test_a_few_absent_columns_are_filled_and_counted(folder):
    run("fit protein.csv -k 3 -o model.manyview")
    model, protein = mv.load("model.manyview"), pd.read_csv("protein.csv", index_col=0)
    as_gaps = model.transform(protein.assign(protein_0=np.nan, protein_1=np.nan))
    assert_allclose(model.transform(protein.iloc[:, 2:]), as_gaps, atol=1e-6)
    protein.iloc[:, 2:].T.to_csv("turned.csv")
    assert "2 absent columns filled" in run("predict model.manyview turned.csv").output
    assert accuracy(model.labels_, pd.read_csv("predictions.csv")["cluster"]) == 1
    with pytest.raises(mv.InputError, match="lacks 5 columns"):
        model.predict(protein.iloc[:, 5:])


@pytest.mark.parametrize("quote", ['"', ""])
def test_labels_after_a_space_as_r_writes_them(read, tmp_path, quote):
    lines = [f"{quote}{SAMPLES[at]}{quote} {quote}{KINDS[at]}{quote}" for at in ORDER]
    (path := tmp_path / "kinds.txt").write_text("\n".join([f"{quote}x{quote}", *lines]))
    assert list(read(table(A).to_csv(), labels=path).labels) == KINDS


def test_a_column_of_classes_is_refused_in_the_middle_of_a_wide_table(read):
    wide = table(np.random.default_rng(0).normal(size=(N, 1200)).round(2))
    wide.insert(600, "class", np.arange(N) % 2)
    with pytest.raises(mv.InputError, match="looks like class labels"):
        read(wide.to_csv())


@pytest.mark.parametrize("stem", ["gene", "Probe_", "WBGene0000", "FBgn0000"])
@pytest.mark.parametrize("header", [True, False])
def test_rows_that_are_named_as_features_are_no_samples(read, stem, header):
    genes = GENES.set_axis([f"{stem}{row + 10}" for row in range(len(GENES))])
    assert np.allclose(read(genes.to_csv(header=header)).views["a"], A)


def test_replicates_over_rows_of_many_levels_are_not_taken_for_features(read):
    counts = np.random.default_rng(0).poisson(np.geomspace(1, 1e4, 50)[:, None], (50, 6))
    genes = pd.DataFrame(counts, [f"C{row}X.1" for row in range(50)], [f"a{at // 3}rep{at % 3}" for at in range(6)])
    with pytest.raises(mv.InputError, match="--samples columns"):
        read(genes.rename_axis("sequence ID").to_csv())


def test_numbered_features_keep_their_numbers_beside_a_description(read):
    otus = GENES.set_axis(pd.Index(range(9000, 9000 + len(GENES)), name="#OTU ID"))
    data = read(otus.assign(Lineage=[f"k__{row}" for row in range(len(otus))]).to_csv(sep="\t"))
    assert list(data.columns["a"]) == list(map(str, otus.index))
