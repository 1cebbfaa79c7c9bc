import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutis import InputError
from cutis.tables.reader import read_table
from cutis.tables.values import as_number, as_yes_no, commonest_spellings
from cutis.tables.writer import write_table

ROWS = [{"image": "a.jpg", "body_site": "left arm, upper"}, {"image": "b.jpg", "body_site": "Rücken"}]


def cells(path):
    return [row.cells for row in read_table(path, ["image"]).rows]


@pytest.mark.parametrize(
    "text",
    [
        'image,body_site\na.jpg,"left arm, upper"\nb.jpg,Rücken',
        "\ufeffImage;Body Site\r\na.jpg;left arm, upper\r\nb.jpg;Rücken\r\n;\r\n",
        "sep=;\nIMAGE ; body-site;\n\n a.jpg ;left arm, upper;\n  \nb.jpg;Ru\u0308cken;",
        "Image\nStudy 4, second export\n\nimage\tbody site\ra.jpg\tleft arm, upper\rb.jpg\tRücken",
        'body_site, image\n"left arm, upper", a.jpg\nRücken, "b.jpg"',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert cells(tmp_path / "t.csv") == ROWS


def test_xlsx(tmp_path):
    book = openpyxl.Workbook()
    for row in (["My study"], [], ["Image", "Body site"], *(list(row.values()) for row in ROWS)):
        book.active.append(row)
    book.create_sheet("notes", 0).append(["Read me first"])
    book.save(tmp_path / "t.XLSX")
    assert cells(tmp_path / "t.XLSX") == ROWS
    book["notes"].append(["image"])
    book.save(tmp_path / "t.XLSX")
    with pytest.raises(InputError, match="several sheets"):
        cells(tmp_path / "t.XLSX")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"image,site", "no rows"),
        (b"name,site\na,b", 'no column is named "image"'),
        (b"image,site,Site\na,b,c", 'two columns are named "site"'),
        (b"image,site\na,b\nc,d,e", "row 3: 3 values under 2 columns"),
        (b'image,site\na,"b\nc,d', "check the quotes"),
        ("image,site\na,Rücken".encode("cp1252"), "UTF-8"),
    ],
)
def test_faults_name_their_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        cells(tmp_path / "t.csv")


@given(st.lists(st.text('ab ,;\t"\n|é', max_size=6), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_what_csv_writes_is_read_back(tmp_path_factory, values, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["image", "note", "n"], *(["a", v, "1"] for v in values)])
    path = tmp_path_factory.mktemp("table") / "t.csv"
    path.write_bytes(text.getvalue().encode())
    assert [row["note"] for row in cells(path)] == [value.strip() for value in values]


def test_single_values():
    assert [as_number(text) for text in ("12,5", "１２", "1e1", "n/a", "")] == [12.5, 12, 10, None, None]
    assert [as_yes_no(text) for text in ("TRUE", "no.", "1", "UNK")] == [True, False, True, None]
    for wrong in ("1,234", "inf", "about 5", "#DIV/0!"):
        with pytest.raises(ValueError, match=wrong):
            as_number(wrong)
    spellings = commonest_spellings(["Basal cell", "basal_cell", "basal_cell", "A+", "A-"])
    assert set(spellings.values()) == {"basal_cell", "A+", "A-"}


def test_text_never_becomes_a_formula(tmp_path):
    write_table(tmp_path / "t.csv", ["=x"], [{"=x": value} for value in ("=1+1", " @a", "-b", -1.5, True, "c")])
    assert (tmp_path / "t.csv").read_text().splitlines() == ["'=x", "'=1+1", "' @a", "'-b", "-1.5", "true", "c"]
