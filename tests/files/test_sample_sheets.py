"""A table with a sheet beside it: --samples, GEO's characteristics, and GCT with CLS."""

import gzip

import numpy as np
import pandas as pd
import pytest
from file_contents import saved, text

from nbfast._cli.files import ReadOptions, read_dataset

IDS = [f"s-{i}" for i in range(8)]
VALUES = np.random.default_rng(0).normal(5, 1, (8, 3)).round(2)
GENES = ["TP53", "MYC", "EGFR"]
LABELS = ["ill", "well", "well", "ill", "ill", "ill", "well", "well"]
SHUFFLED = [5, 2, 7, 0, 3, 6, 1, 4]
SHEET = pd.DataFrame({"sample": IDS, "kind": LABELS, "age": np.arange(8) + 30.5, "ward": list("aabbccdd")})
IN_ROWS = pd.DataFrame(VALUES, pd.Index(IDS, name="name"), GENES)
IN_COLUMNS = IN_ROWS.rename_axis(index=None, columns="gene").T


@pytest.fixture
def join(read, tmp_path):
    def join(table, sheet=None, name="table", **options):
        sheet = SHEET.iloc[SHUFFLED] if sheet is None else sheet
        sheet = sheet.to_csv(index=False) if isinstance(sheet, pd.DataFrame) else sheet
        (tmp_path / "sheet").write_bytes(sheet.encode() if isinstance(sheet, str) else sheet)
        table = table.to_csv() if isinstance(table, pd.DataFrame) else table
        return read(table, name, **{"samples": str(tmp_path / "sheet"), "target": "kind", **options})

    return join


def assert_is_the_study(dataset, rows=range(8), genes=GENES):
    assert list(dataset.X) == genes and dataset.y.tolist() == [LABELS[row] for row in rows]
    np.testing.assert_array_equal(dataset.X, VALUES[list(rows)])


TABLES = {
    "rows": IN_ROWS,
    "columns": IN_COLUMNS,
    "as R writes": IN_COLUMNS.to_csv(sep="\t", index_label=False),
    "ids last": IN_ROWS.reset_index()[[*GENES, "name"]].to_csv(index=False),
    "decimal commas": IN_COLUMNS.to_csv(sep=";", decimal=","),
    "title": "Expression\n" + IN_COLUMNS.to_csv(),
    "annotated": IN_COLUMNS.assign(note=["a b", "c", "d"]).to_csv(),
    "workbook": saved(IN_COLUMNS.to_excel),
    "parquet": saved(IN_ROWS.to_parquet),
    "parquet on its side": saved(IN_COLUMNS.to_parquet),
}
SHEETS = {
    "ids last": SHEET.iloc[SHUFFLED, ::-1],
    "numbered": SHEET.iloc[SHUFFLED].reset_index(drop=True).to_csv(),
    "decimal commas": SHEET.iloc[SHUFFLED].to_csv(index=False, sep=";", decimal=","),
    "utf-16": SHEET.iloc[SHUFFLED].to_csv(index=False, sep="\t").encode("utf-16"),
    "workbook": saved(SHEET.iloc[SHUFFLED].to_excel),
    "parquet": saved(SHEET.iloc[SHUFFLED].set_index("sample").to_parquet),
    "stata": saved(SHEET.iloc[SHUFFLED].astype({"kind": "category"}).to_stata),
}


@pytest.mark.parametrize("name", TABLES)
def test_the_ids_show_where_the_samples_lie(join, name):
    assert_is_the_study(join(TABLES[name]))


@pytest.mark.parametrize("name", SHEETS)
@pytest.mark.parametrize("table", ["columns", "decimal commas"])
def test_sheets_as_people_save_them(join, table, name):
    dataset = join(TABLES[table], SHEETS[name], covariates=["age,ward"], order="age", groups="ward")
    assert_is_the_study(dataset)
    assert dataset.covariates.to_dict("list") == SHEET[["age", "ward"]].to_dict("list")
    assert dataset.order.tolist() == SHEET["age"].tolist() and dataset.groups.tolist() == [
        0,
        0,
        1,
        1,
        2,
        2,
        3,
        3,
    ]


@pytest.mark.parametrize("turned", [False, True])
def test_ids_and_genes_that_are_numbers(join, turned):
    table = pd.DataFrame(VALUES, pd.Index(range(1, 9), name="sample"), [1, 7157, 4609])
    sheet = SHEET.assign(sample=range(1, 9)).iloc[SHUFFLED]
    dataset = join(table.T if turned else table, sheet, header=None if turned else True)
    assert_is_the_study(dataset, genes=["1", "7157", "4609"])


@pytest.mark.parametrize("corner", [None, False])
def test_nameless_ids_beside_one_column(join, corner):
    sheet = SHEET.set_index("sample")[["kind"]].iloc[SHUFFLED].rename_axis(None)
    assert_is_the_study(join(IN_COLUMNS, sheet.to_csv(index_label=corner)))


def test_row_numbers_are_no_ids(join):
    table, sheet = IN_ROWS.reset_index().to_csv(), SHEET.iloc[SHUFFLED].reset_index(drop=True)
    assert_is_the_study(join(table, sheet.to_csv(), drop=[1]))
    assert_is_the_study(join(table, sheet.rename_axis("no").to_csv(), drop=[1]))
    with pytest.raises(ValueError, match="no id matches"):
        join(table.replace("s-", "s."), sheet.to_csv())


def test_ids_that_do_not_match_are_named(join):
    sheet = SHEET.replace({"s-2": "S2"})
    with pytest.raises(ValueError, match=r"table's ids: s-2; .* sheet's ids: S2; .*--skip-unlabelled"):
        join(IN_COLUMNS, sheet)
    dataset = join(IN_COLUMNS, sheet, skip_unlabelled=True)
    assert_is_the_study(dataset, [0, 1, 3, 4, 5, 6, 7])
    assert "s-2" in dataset.warnings[0] and "S2" in dataset.warnings[1]
    with pytest.raises(ValueError, match=r"no id matches; the sheet has s-5.*header has gene, s\.0"):
        join(IN_COLUMNS.to_csv().replace("s-", "s."))


def test_a_sheet_may_list_more_samples(join):
    dataset = join(IN_ROWS.iloc[:6])
    assert_is_the_study(dataset, range(6))
    assert dataset.warnings == ["the table lacks 2 of the sheet's ids: s-7, s-6"]


def test_numeric_annotations_are_no_samples(join):
    table = IN_COLUMNS.assign(Start=["1;5", "9", "12"], Length=[900, 1200, 70])
    with pytest.raises(ValueError, match="ids: Start, Length; "):
        join(table)
    assert_is_the_study(join(table, skip_unlabelled=True))


def test_repeated_ids(join):
    with pytest.raises(ValueError, match="more than one row for s-3"):
        join(IN_ROWS, SHEET.iloc[[*SHUFFLED, 3]])
    visits = IN_ROWS.iloc[[*range(8), 3]]
    with pytest.raises(ValueError, match=r"repeats s-3; .*give --groups 1$"):
        join(visits)
    assert_is_the_study(dataset := join(visits, groups=1), [*range(8), 3])
    assert dataset.groups.tolist() == [*range(8), 3]


def test_a_sheet_needs_a_header_and_ids(join):
    with pytest.raises(ValueError, match="starts with the sample 's-0'; add a header"):
        join(IN_ROWS, SHEET.to_csv(index=False, header=False))
    with pytest.raises(ValueError, match="add one of ids"):
        join(IN_ROWS, SHEET[["kind", "ward"]])
    with pytest.raises(ValueError, match=r"--samples .*sheet: line 3 has 5 cell"):
        join(IN_ROWS, SHEET.to_csv(index=False).replace("31.5", "31,5"))


def test_the_target_of_a_sheet(join):
    assert_is_the_study(join(IN_ROWS, SHEET[["sample", "kind"]], target=None))
    assert_is_the_study(join(IN_ROWS, SHEET.rename(columns={"kind": "Class"}), target=None))
    assert_is_the_study(join(IN_ROWS, target=None, groups="ward", order="age"))
    assert join(IN_ROWS, target="age").y.tolist() == SHEET["age"].tolist()
    assert list(join(IN_ROWS, target="MYC", categorical=["ward"]).X) == ["TP53", "EGFR"]
    with pytest.raises(ValueError, match=r"--target: kind, age, ward$"):
        join(IN_ROWS, target=None)
    with pytest.raises(
        ValueError, match=r"sample 's-1', column 5 \('kind' of the samples\) has no label \(4"
    ):
        join(IN_ROWS, SHEET.replace("well", "NA"))


def test_a_name_in_both_files_needs_a_number(join):
    sheet = SHEET.rename(columns={"kind": "MYC"})
    with pytest.raises(ValueError, match="the columns 3, 5 are named 'MYC'"):
        join(IN_ROWS, sheet, target="MYC")
    assert_is_the_study(join(IN_ROWS, sheet, target=5))


def test_covariates_from_both_files(join):
    dataset = join(IN_ROWS, covariates=["MYC", "age"])
    assert (list(dataset.X), list(dataset.covariates)) == (["TP53", "EGFR"], ["MYC", "age"])


def gct(version="#1.2", sizes=(3, 8)):
    rows = [[gene, "na", *values] for gene, values in zip(GENES, VALUES.T, strict=True)]
    return text([[version], sizes, ["NAME", "Description", *IDS], *rows], "\t")


CLS = "8 2 1\n# ill well\n{}\n"


@pytest.mark.parametrize(
    "labels", [" ".join(LABELS), "0 1 1 0 0 0 1 1", "1\t2\t2\t1\t1\t1\t2\t2\t", "a b b a a a b b"]
)
def test_gct_with_cls(join, read, tmp_path, labels):
    assert_is_the_study(join(gct(), CLS.format(labels), target=None))
    assert_is_the_study(join(IN_COLUMNS, CLS.format(labels), target=None, transpose=True, drop=[1]))
    (tmp_path / "study.cls").write_text(CLS.format(labels))
    assert_is_the_study(read(gzip.compress(gct().replace("\n", "\t\r\n").encode()), "study.gct.gz"))


def test_gct_with_a_sheet_or_its_own(join, read):
    assert_is_the_study(join(gct()))
    lines = gct("#1.3", (3, 8, 1, 1)).splitlines(keepends=True)
    assert_is_the_study(read("".join([*lines[:3], text([["kind", "na", *LABELS]], "\t"), *lines[3:]])))


def test_numeric_cls(join):
    assert join(gct(), "#numeric\n#dose\n1 2 3 4\n5 6 7 8.5\n", target=None).y.tolist()[-2:] == [7, 8.5]


@pytest.mark.parametrize(
    ("table", "sheet", "refusal"),
    [
        (gct(), CLS.format("1 0 0 1 1 1 0 0"), "write the classes' names"),
        (gct(), CLS.format("0 1 1"), "announces 8 samples, but has 3"),
        (gct(), "3 2 1\n# a b\na b b\n", "has 3 samples, but the table 8$"),
        (IN_COLUMNS, CLS.format(" ".join(LABELS)), "give --transpose"),
        (gct(sizes=(4, 8)), None, "announces 4 genes and 8 samples, but the file has 3 and 8"),
        (gct().rpartition("\t")[0], None, "line 6 has 9 cell"),
        ("#1.2\n3\t8\n", None, "but the file has 0 and 0"),
    ],
    ids=range(7),
)
def test_refusals_of_genepattern_s_files(join, table, sheet, refusal):
    with pytest.raises(ValueError, match=refusal):
        join(table, sheet, target=None)


def test_gct_without_labels(read):
    with pytest.raises(ValueError, match=r"no labels; give .* --samples"):
        read(gct())


def geo(probes=True):
    def line(name, cells):
        return [name, *(f'"{cell}"' for cell in cells)]

    accessions = [f"GSM{i}" for i in range(8)]
    # The first sample has no age, so its kind moves up a line.
    first = [f"kind: {LABELS[0]}", *(f"age: {age}" for age in SHEET["age"][1:])]
    rows = [
        line("!Series_title", ['A 5" "study']),
        [],
        line("!Sample_title", IDS),
        line("!Sample_geo_accession", accessions),
        line("!Sample_type", ["RNA"] * 8),
        line("!Sample_characteristics_ch1", first),
        line("!Sample_characteristics_ch1", ["", *(f"kind: {label}" for label in LABELS[1:])]),
        ["!series_matrix_table_begin"],
        line('"ID_REF"', accessions),
        *([f'"{gene}"', *values] for gene, values in zip(GENES, VALUES.T, strict=True) if probes),
        ["!series_matrix_table_end"],
    ]
    return text(rows, "\t")


def test_geo(read):
    assert_is_the_study(dataset := read(geo(), target="kind"))
    assert dataset.table.names[3:] == ["id", "title", "kind", "age"]
    assert read(geo(), target="age", skip_unlabelled=True).y.tolist() == SHEET["age"][1:].tolist()
    assert read(geo().replace(f"\t{VALUES[0, 0]}\t", "\tnull\t"), target="kind").X.isna().sum().sum() == 1
    with pytest.raises(ValueError, match="cut short"):
        read(geo()[:-40], target="kind")


def test_a_series_matrix_without_values_is_a_sample_sheet(read, join):
    with pytest.raises(ValueError, match="only describes samples; give it with --samples"):
        read(geo(probes=False))
    assert_is_the_study(join(IN_COLUMNS.iloc[:, SHUFFLED], geo(probes=False)), SHUFFLED)


@pytest.fixture
def numbered(tmp_path):
    """Ids that are numbers, beside the numbers of the rows. The sheet is sorted by its label."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"patient": random.permutation(30) + 1001, "gene": random.normal(size=30)})
    sheet = table[["patient"]].assign(label=np.where(table.gene > 0, "high", "low")).sort_values("label")

    def join(table, sheet, index=False, **options):
        table.to_csv(tmp_path / "table.csv", index=index)
        sheet.to_csv(tmp_path / "sheet.csv", index=False)
        given = ReadOptions(samples=str(tmp_path / "sheet.csv"), target="label", **options)
        dataset = read_dataset(tmp_path / "table.csv", given)
        return ((dataset.X["gene"] > 0) == (dataset.y == "high")).all()

    return table, sheet.reset_index(drop=True), join


def test_the_row_numbers_of_a_table_are_no_ids(numbered):
    table, sheet, join = numbered
    assert join(table, sheet.rename(columns={"patient": "patient_id"}).reset_index(names="No"), index=True)
    assert join(table.set_index("patient").T, sheet.reset_index(names="No"), index=True)


def test_two_ways_to_pair_the_rows_are_refused_until_one_is_named(numbered):
    table, sheet, join = numbered
    assert join(table.reset_index(), sheet.reset_index())  # by the name that is not that of an index
    counted = table.reset_index(), sheet.rename(columns={"patient": "pid"}).reset_index()
    with pytest.raises(ValueError, match=r"two ways; give --id 1=1 for .*'index'.* or --id 2=2 for .*'pid'"):
        join(*counted)
    assert join(*counted, id="2=2")
    paired = pd.concat([sheet.patient[::-1].reset_index(drop=True).rename("matched_with"), sheet], axis=1)
    assert join(table, paired)  # by the shared name
    with pytest.raises(ValueError, match="two ways"):
        join(table.rename(columns={"patient": "sample"}), paired)
    assert join(table.rename(columns={"patient": "sample"}), paired, id="patient")


@pytest.mark.parametrize("case", ["an index with a gap", "ids far to the right"])
def test_numbers_of_rows_never_win_in_silence(numbered, case):
    table, sheet, join = numbered
    sheet = sheet.rename(columns={"patient": "pid"})
    if case == "an index with a gap":
        table, sheet = (one.drop(index=7).reset_index() for one in (table, sheet))
    else:
        table = pd.concat(
            [pd.DataFrame(np.eye(30)[:, :8]).add_prefix("x").reset_index(names="row"), table], axis=1
        )
        sheet = sheet.reset_index(names="no")
    with pytest.raises(ValueError, match="two ways"):
        join(table, sheet, skip_unlabelled=True)


def test_a_shared_name_outranks_text_that_matches_otherwise(numbered):
    table, sheet, join = numbered
    wells = [f"A{i}" for i in range(30)]
    assert join(table.assign(well=wells), sheet.assign(slot=wells))
