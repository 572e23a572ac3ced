"""The reduced table, and the care taken over any output."""

import openpyxl
import pytest

from nbfast._base.files import writing_whole
from nbfast._cli.files import check_output, read_dataset, write_table

TEXT = "=a,b,c,class\n0.30000000000000004,=1+1,7,=x\n?,#REF!,8,+\n1e-300,=1+1,7,=x\n4,#REF!,9,+\n"


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.csv").write_text(TEXT)
    return tmp_path / "in.csv"


@pytest.mark.parametrize(("suffix", "delimiter"), [(".csv", ","), (".TSV", "\t")])
def test_text_output(source, suffix, delimiter):
    output = source.with_name("out" + suffix)
    write_table(output, read_dataset(source), [1, 0])
    assert [line.split(delimiter) for line in output.read_text().splitlines()[:3]] == [
        ["b", "'=a", "class"],
        ["'=1+1", "0.30000000000000004", "'=x"],
        ["#REF!", "", "+"],
    ]


def test_sheet_keeps_text_and_every_digit(source):
    output = source.with_name("out.xlsx")
    write_table(output, read_dataset(source), [0, 1])
    sheet = openpyxl.load_workbook(output).active
    assert list(sheet.values)[:3] == [("=a", "b", "class"), (0.1 + 0.2, "=1+1", "=x"), (None, "#REF!", "+")]
    assert {cell.data_type for row in sheet for cell in row if isinstance(cell.value, str)} == {"s"}


def test_text_that_a_sheet_cannot_hold(source):
    source.write_text(TEXT.replace("#REF!", "a" * 40_000))
    with pytest.raises(ValueError, match="cannot hold"):
        write_table(source.with_name("out.xlsx"), read_dataset(source), [1])
    assert list(source.parent.iterdir()) == [source]


def test_interrupted_write_leaves_the_old_file(source):
    with pytest.raises(KeyboardInterrupt), writing_whole(source) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert source.read_text() == TEXT
    assert list(source.parent.iterdir()) == [source]


@pytest.mark.parametrize(
    ("name", "message"), [("in.csv", "is the input"), ("out.txt", "must end in"), ("no/out.csv", "folder")]
)
def test_refused_outputs(source, name, message):
    with pytest.raises(ValueError, match=f"--output .*{message}"):
        check_output(source.parent / name, source)


@pytest.mark.parametrize("link_to", ["symlink_to", "hardlink_to"])
def test_link_to_the_input_is_refused(source, link_to):
    link = source.with_name("link.csv")
    try:
        getattr(link, link_to)(source)
    except OSError:
        pytest.skip("this file system or user cannot make links")
    with pytest.raises(ValueError, match="is the input"):
        check_output(link, source)


def test_check_creates_nothing(source):
    check_output(source.with_name("path.png"), source, suffixes=[".png"], flag="--plot")
    assert list(source.parent.iterdir()) == [source]


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
@pytest.mark.parametrize("other", ["+ve", "5'"])
def test_apostrophes_before_signs_are_not_read_back_as_quotes(source, suffix, other):
    source.write_text("n,a,b,class\n" + "".join(f"{i}.5,-ve,{other},{'xy'[i % 2]}\n" for i in range(9)))
    dataset = read_dataset(source)
    write_table(source.with_name("out" + suffix), dataset, [0, 1, 2])
    assert read_dataset(source.with_name("out" + suffix)).X.equals(dataset.X)
