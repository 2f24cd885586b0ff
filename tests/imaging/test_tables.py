import csv
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocularzoo import InputError
from ocularzoo.imaging.tables import read_rows, write_csv

FILES = ["a.jpg", "患者, 01.png"]


def files_in(table):
    return [row["file"] for row in read_rows(table, {"file": ["file", "photo"]}).values()]


@pytest.mark.parametrize(
    "text",
    [
        'age,file\n1,a.jpg\n2,"患者, 01.png"\n',
        '\ufefffile,age\r\na.jpg,1\r\n"患者, 01.png",2\r\n',
        "Photo\nid;file\n1;a.jpg\n2;患者, 01.png\n",
        'ｆｉｌｅ\na.jpg\n"患者, 01.png"\n',
        "Age;FILE\n1,5;a.jpg\n2,5;患者, 01.png\n",
        "age\t File \n\n1\ta.jpg\n\t\n2\t患者, 01.png\n\n",
        'Study of 2026, site B\n\nage,file\n1,a.jpg\n2,"患者, 01.png"',
        'file\na.jpg\n"患者, 01.png"\n',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert files_in(tmp_path / "t.csv") == FILES


def test_xlsx_with_a_title_on_its_second_sheet(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet()
    for row in (["Cohort"], [], ["Age", "File"], [1, FILES[0]], [], [2, FILES[1]]):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert files_in(tmp_path / "t.xlsx") == FILES


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", b"id,age\n1,2\n", "no column is headed 'file'"),
        ("t.csv", b"file,File\na,b\n", "two columns"),
        ("t.csv", b"age,file\n1,5,a.jpg\n", "row 2 has more cells"),
        ("t.csv", "file\né.jpg\n".encode("cp1252"), "not UTF-8"),
        ("t.xlsx", b"file\na.jpg\n", "no xlsx"),
    ],
)
def test_an_unclear_table_names_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        files_in(tmp_path / name)


@given(text=st.text('=+-@ \t\r\n",a1', min_size=1))
def test_written_text_survives_and_never_starts_a_formula(tmp_path_factory, text):
    table = tmp_path_factory.mktemp("table") / "t.csv"
    write_csv(table, ["c"], [{"c": text}])
    _, (cell,) = csv.reader(io.StringIO(table.read_bytes().decode(), newline=""))
    assert cell.removeprefix("'") == text
    assert cell[0] not in "=+-@\t\r"


def test_a_quote_that_is_never_closed_swallows_no_rows(tmp_path):
    table, columns = tmp_path / "t.csv", {"file": ["file"], "note": ["note"]}
    table.write_text('file;note\na;"one, two, three, four\nlines"')
    assert read_rows(table, columns)[2]["note"].endswith("four\nlines")
    table.write_text('file,note\na,ok\nb,"Clear view\nc,ok\nd,"quoted"\n')
    with pytest.raises(InputError, match="row 3 has a quotation mark"):
        read_rows(table, columns)


def test_a_workbook_that_understates_its_size_loses_no_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["file"], [FILES[0]], [FILES[1], None, "a note beside the table"]):
        book.active.append(row)
    book.save(sound := io.BytesIO())
    with zipfile.ZipFile(sound) as parts, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as table:
        assert b'"A1:C3"' in parts.read("xl/worksheets/sheet1.xml")
        for name in parts.namelist():
            table.writestr(name, parts.read(name).replace(b'"A1:C3"', b'"A1:A2"'))
    assert files_in(tmp_path / "t.xlsx") == FILES
