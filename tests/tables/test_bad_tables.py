"""Tables that were once misread, or read without bound."""

import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutis import InputError
from cutis.differential.inputs import Inputs
from cutis.differential.tables import read_findings
from cutis.jobs.datasets import load_table, visible_columns
from cutis.learn.data.case import Case
from cutis.learn.data.layouts import read_dataset
from cutis.learn.evaluation.guests import PredictionTable
from cutis.tables.reader import read_table
from cutis.tables.values import as_number

SHEET = "xl/worksheets/sheet1.xml"


def workbook(path, rows, merged=(), replace=(b"", b"")):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(file := io.BytesIO())
    with zipfile.ZipFile(file) as saved, zipfile.ZipFile(path, "w") as changed:
        assert replace[0] in saved.read(SHEET)
        for name in saved.namelist():
            changed.writestr(name, saved.read(name).replace(*replace) if name == SHEET else saved.read(name))
    return path


def values(path):
    return [list(row.cells.values()) for row in read_table(path, ["image"]).rows]


@given(st.lists(st.lists(st.none() | st.integers(-999, 999) | st.text('ab <&é,"', max_size=5), max_size=3), min_size=1))
def test_what_a_workbook_holds_is_read_back(tmp_path_factory, rows):
    path = workbook(tmp_path_factory.mktemp("book") / "t.xlsx", [["image", *"xyz"], *(["a", *row] for row in rows)])
    assert values(path) == [
        ["a", *("" if v is None else str(v).strip() for v in [*r, None, None, None][:3])] for r in rows
    ]


@given(st.decimals(-(10**6), 10**6, places=2), st.sampled_from(".,"), st.sampled_from("-−"))
def test_a_typed_number_is_read_back(number, mark, minus):
    assert as_number(str(number).replace(".", mark).replace("-", minus)) == float(number)


@pytest.mark.parametrize("text", ["2¹", "1_0", "①"])
def test_marks_do_not_become_digits(text):
    with pytest.raises(ValueError, match="not a number"):
        as_number(text)


def test_a_cell_merged_downward_holds_for_its_rows(tmp_path):
    rows = [["image", "patient"], ["a", "p1"], ["b"], ["c"], ["d"]]
    assert values(workbook(tmp_path / "t.xlsx", rows, ["B2:B4"])) == [["a", "p1"], ["b", "p1"], ["c", "p1"], ["d", ""]]


def test_a_formula_is_its_result_and_never_a_blank(tmp_path):
    rows, path = [["image", "bleed"], ["a", "=0+1"]], tmp_path / "t.xlsx"
    with pytest.raises(InputError, match="formula in B2 has no result"):
        values(workbook(path, rows))
    assert values(workbook(path, rows, replace=(b"<v />", b"<v>1</v>"))) == [["a", "1"]]
    assert values(workbook(path, rows, replace=(b'r="B2"', b'r="B2" t="str"'))) == [["a", ""]]


def test_a_blank_last_finding_in_a_workbook_is_unknown(tmp_path):
    path = workbook(tmp_path / "t.xlsx", [["erythema", "age"], [2]])
    assert read_findings(path).table.rows[0].cells == {"erythema": "2", "age": ""}


def test_small_files_cannot_become_huge_tables(tmp_path):
    header = "image," + ",".join(f"c{number}" for number in range(10_000))
    for text in (header + "\na" * 6000, "image" + "\n" * 2_000_001, "image,a" + "," * 20_000):
        (tmp_path / "t.csv").write_text(text)
        with pytest.raises(InputError, match="a table may have"):
            values(tmp_path / "t.csv")
    with pytest.raises(InputError, match="XML entities"):
        values(workbook(tmp_path / "t.xlsx", [], replace=(b"<worksheet", b'<!DOCTYPE w [<!ENTITY a "a">]><worksheet')))


@pytest.mark.parametrize(("count", "cause"), [("1 200", "not a number"), ("1.200", "thousands or a decimal")])
def test_thousands_become_neither_words_nor_decimals(tmp_path, count, cause):
    (tmp_path / "t.csv").write_text(f"weight;count;class\n71,5;{count};a\n80;{count};b\n55;31;b")
    with pytest.raises(InputError, match=cause):
        cases = [visible_columns(case, False) for case in load_table(tmp_path / "t.csv").cases]
        Inputs.of(cases, "all").matrix_of(cases)


def test_a_name_too_long_for_a_file_is_a_missing_photo(tmp_path):
    (tmp_path / "labels.csv").write_text(f"image,label\n{'a' * 300},x")
    assert "is missing" in read_dataset(tmp_path).faults[0]


def test_isic_metadata_is_joined_with_or_without_extensions(tmp_path):
    (tmp_path / "a.jpg").touch()
    (tmp_path / "GroundTruth.csv").write_text("image,MEL,NV\na,1,0")
    (tmp_path / "metadata.csv").write_text("image,patient_id\na.JPG,p7")
    assert read_dataset(tmp_path).cases[0].group == "p7"


def test_predicted_labels_take_the_data_sets_spelling(tmp_path):
    def predicted(label):
        (tmp_path / "p.csv").write_text(f"image,label\na.png,{label}")
        return PredictionTable.read(tmp_path / "p.csv", [Case("a.png", Path(), "tinea_pedis")], ["a.png"]).predictions

    assert predicted("Tinea pedis.")["a.png"].label == "tinea_pedis"
    with pytest.raises(InputError, match="row 2: it has neither a label"):
        predicted("n/a")
