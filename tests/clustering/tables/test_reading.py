import csv
import gzip
import io
import zipfile

import numpy as np
import polars as pl
import pytest

from mastaba.clustering.errors import InputError, Notice
from mastaba.clustering.tables import splitting
from mastaba.clustering.tables.columns import infer_type, read_levels, read_numbers
from mastaba.clustering.tables.numerals import parse_numbers
from mastaba.clustering.tables.reading import read_table
from support.data import shared


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


@pytest.fixture
def small_blocks(monkeypatch):
    """Blocks of 2,000 bytes a column, so that short files have several."""
    monkeypatch.setattr(splitting, "BLOCK_BYTES", 1)


def columns(frame):
    return frame.to_dict(as_series=False)


def test_awkward_files_give_the_clean_result_or_name_the_cause():
    folder = shared("awkward")
    with (folder / "clean.csv").open() as file:
        rows = list(csv.DictReader(file))
    words = ("species", "island", "sex")
    clean = {
        name: [
            None if r[name] == "NA" else r[name] if name in words else float(r[name]) for r in rows
        ]
        for name in rows[0]
    }
    causes = {
        "empty.csv": "is empty",
        "header-only.csv": "no rows",
        "utf-16.csv": "--encoding",
        "windows-1252.csv": "--encoding",
    }
    for line in (folder / "expected.tsv").read_text().splitlines()[1:]:
        name = line.split("\t")[0]
        if name in causes:
            with pytest.raises(InputError, match=f"{name}: .*{causes[name]}"):
                read_table(folder / name)
            continue
        frame = read_table(folder / name).rename(str.lower)
        species = infer_type(frame["species"])
        found = [species.levels[code] for code in read_levels(frame["species"], species)]
        assert columns(frame) | {"species": found} == clean, name
    assert columns(read_table(folder / "utf-16.csv", encoding="utf-16")) == clean
    assert read_table(folder / "windows-1252.csv", encoding="cp1252")["island"][0] == "Tørgersen"


@pytest.mark.parametrize(
    ("name", "quote", "shape", "first"),
    [
        ("adult.data", '"', (32561, 15), (39, "State-gov")),
        ("house-votes-84.data", '"', (435, 17), ("republican", "n")),
        ("ABBREV.txt", "~", (8463, 53), ("16200", "CAMPBELL'S BRN SUGAR&BACON FLAV BKD BNS")),
    ],
)
def test_published_files_without_a_header(name, quote, shape, first):
    with pytest.warns(Notice, match="v1, v2"):
        frame = read_table(shared(f"published/{name}"), quote=quote)
    assert (frame.shape, frame.row(0)[:2]) == (shape, first)


@pytest.mark.parametrize("name", ["popul06f", "TIMSSSlo", "Khan_xtrain", "penguins-raw"])
def test_published_files_with_a_header(name):
    path = shared(f"published/{name}.csv")
    with path.open(encoding="utf-8") as file:
        names, *rows = csv.reader(file)
    frame = read_table(path)
    assert (frame.columns, frame.height) == (names, len(rows))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\n1,5\n2\n", {"a": [1.5, 2]}),
        ("a;b\n1,5;3.750\n2,25;987\n", {"a": [1.5, 2.25], "b": [3750, 987]}),
        ('a,b\n"1,234",1\n987,2\n', {"a": ["1,234", "987"], "b": [1, 2]}),
        ("a|b\n007|x\n12|y\n", {"a": ["007", "12"], "b": ["x", "y"]}),
        ("a\n9007199254740993\n1\n", {"a": ["9007199254740993", "1"]}),
        ("a\n1e30\n-inf\nnan\n", {"a": [1e30, -float("inf"), None]}),
        ("c,s\nNA,NA\nDE,None\nFR,none\n", {"c": ["NA", "DE", "FR"], "s": [None, "None", "none"]}),
        ("g,n\nAA,1\nAB,-\nNA,#N/A\n", {"g": ["AA", "AB", None], "n": [1, None, None]}),
        ("a,b\n1,2\nNA,NA\n", {"a": [1, None], "b": [2, None]}),
        ("a\n1\n\n3\n\n", {"a": [1, None, 3]}),
        ("a,a,,a_2\n1,2,3,4\n", {"a": [1], "a_3": [2], "unnamed": [3], "a_2": [4]}),
        ("x^a\n1^2\n", {"x": [1], "a": [2]}),
        ("PAR1,^a.$,*\n1, x,y\n", {"PAR1": [1], "^a.$": ["x"], "*": ["y"]}),
        ("a,b\n1,2,\n3,4,\n", {"a": [1, 3], "b": [2, 4]}),
        ("a,b,\n1,2\n3,4\n", {"a": [1, 3], "b": [2, 4]}),
        ('a, b\n1, "x, y"\n2,5" disk\n', {"a": [1, 2], "b": ["x, y", '5" disk']}),
        ("a  b\n 1  2\n30 4\n", {"a": [1, 30], "b": [2, 4]}),
        ("name\nSmith, J\nLee\nKim\n", {"name": ["Smith, J", "Lee", "Kim"]}),
        ("Source,X\nDate,today\n\nn,v\na,1\nb,2\nc,3\n", {"n": list("abc"), "v": [1, 2, 3]}),
        ("size,size\nw,h\n1,2\n3,5\n", {"w": [1, 3], "h": [2, 5]}),
        ("land,2019,2020\nx,5,6\ny,7,9\n", {"land": ["x", "y"], "2019": [5, 7], "2020": [6, 9]}),
        ("0,1,2\n5,1,7\n", {"0": [5], "1": [1], "2": [7]}),
        (",0\n0,5.5\n1,7\n", {"unnamed": [0, 1], "0": [5.5, 7]}),
        ("a,b,c\n1,None,NA\n", {"a": [1], "b": ["None"], "c": [None]}),
        ("#,b\n1,2\n", {"#": [1], "b": [2]}),
    ],
)
def test_small_files(read, text, expected):
    assert columns(read(text)) == expected


@pytest.mark.parametrize(
    "text",
    ["1,2,3\n4,5,6\n", "2019,x\n2020,y\n", "y,n\nn,y\ny,n\n", "1,,,\n2,3,4,5\n6,1,1,2\n", "5\n7\n"],
)
def test_a_first_row_of_data_is_kept(read, text):
    with pytest.warns(Notice, match="--header"):
        assert read(text).height == text.count("\n")
    assert read(text, header=False).height == text.count("\n")
    assert read(text, header=True).height < text.count("\n")


def test_notices(read):
    with pytest.warns(Notice, match="names the rows"):
        assert read("a\tb\nx\t1\t2\ny\t3\t4\n").row(1) == ("y", 3, 4)
    with pytest.warns(Notice, match="left out"):
        assert read("a,b\n1,2\n,\n3,4\n").rows() == [(1, 2), (3, 4)]
    with pytest.warns(Notice, match="totals"):
        assert read("a,b\nx,2\ny,3\nTotal,5\n").height == 2
    assert read("a,b\nBP,2\nShell,3\nTotal,4\n").height == 3
    with pytest.warns(Notice, match="--quote"):
        read("a^b\n~x~^1\n~y~^2\n")


@pytest.mark.parametrize(
    ("late", "first", "last"),
    [
        ("2.5", 1, 2.5),
        ("2,5", 1, 2.5),
        ("?", 1, None),
        ("NaN", 1, None),
        ("oops", "1.0", "oops"),
        ("007", "1.0", "007"),
        (" 007", "1.0", "007"),
        ("12345678901234567891", "1.0", "12345678901234567891"),
    ],
)
@pytest.mark.parametrize("rows", [2000, 2300])
def test_a_late_value_is_not_misread(read, small_blocks, rows, late, first, last):
    frame = read("a;b\n" + "x;1.0\n" * rows + f"y;{late}\n")
    assert (frame["b"][0], frame["b"][-1], frame.height) == (first, last, rows + 1)
    assert isinstance(frame["a"].dtype, pl.Categorical)


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("word", ["01.02.2020", '"a;007"', "at 08:30", '5" 01', "x"])
@pytest.mark.parametrize("late", ["7", "007", '"007"', "3.750"])
def test_zeros_and_points_in_words_do_not_hide_those_in_numbers(
    read, small_blocks, rng, mark, word, late
):
    order = rng.permutation(3)
    rows = [["word", "amount", "count"], *[[word, f"1{mark}5", "2"]] * 3000]
    rows.insert(rng.integers(1500, 3000), [word, f"0{mark}05", late])
    frame = read("\n".join(";".join(np.array(row)[order]) for row in rows))
    assert set(frame["amount"]) == {1.5, 0.05}
    counts = read_numbers(frame["count"], infer_type(frame["count"], f"numeric:{mark}"))[0]
    assert set(counts) == {2, {".": 3.75, ",": 3750}[mark] if late == "3.750" else 7}
    assert ("007" in frame["count"].to_list()) == ("007" in late)


@pytest.mark.parametrize("rows", [2, 2000])
@pytest.mark.parametrize(
    ("bad", "cause"),
    [("1", "1 cell"), ("1,2,3", "3 cells"), ('1,"2', "a quote"), ('1,"2"x', "a quote")],
)
def test_a_bad_row_is_reported_with_its_line(read, small_blocks, rows, bad, cause):
    with pytest.raises(InputError, match=f"table.csv: line {rows + 5} has {cause}[^\n]*$"):
        read('Title\na,b\n1,"x,\ny"\n' + "1,z\n" * rows + f"{bad}\n3,z\n")


@pytest.mark.parametrize("text", ["a,b,c\n1,2\n3,4\n", "a,b\n1,2,3\n4,5,6\n", "a,b,c\nx,y\nz,w\n"])
def test_a_header_of_another_length_is_not_taken_for_a_title(read, text):
    with pytest.raises(InputError, match="line 2 has"):
        read(text)


def test_random_tables_survive_being_saved(read, small_blocks, rng):
    words = ["ab", "a,b", "a;b", 'say "x"', "two\nlines", "č", "a\tb", None]
    for _ in range(40):
        rows = int(rng.choice([3, 50, 1500]))
        makers = {
            "word": lambda: words[rng.integers(len(words))],
            "whole": lambda: int(rng.integers(-50, 5000)) if rng.random() < 0.9 else None,
            "real": lambda: float(rng.normal()) if rng.random() < 0.9 else None,
            "name": lambda: f"n{rng.integers(10**6)}",
        }
        table = {
            str(name): [makers[name]() for _ in range(rows)]
            for name in rng.permutation(list(makers))
        }
        gap, text = rng.choice(["", "NA", "?"]), io.StringIO()
        writer = csv.writer(
            text,
            delimiter=rng.choice(list(",;\t|")),
            lineterminator=rng.choice(["\n", "\r\n"]),
            quoting=int(rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        )
        writer.writerow(table)
        for row in zip(*table.values(), strict=True):
            writer.writerow([gap if cell is None else cell for cell in row])
            if rng.random() < 0.001:
                text.write("\n")
        assert columns(read(text.getvalue())) == table


def test_damaged_text_gives_a_table_or_one_line(read, rng, recwarn):
    pieces = [*',,,;"\n\n\n\t 01a#.-', "NA", "\r", "1,5", "é", "sep="]
    outcomes = set()
    for _ in range(400):
        try:
            outcomes.add(read("".join(rng.choice(pieces, rng.integers(30)))).height > 0)
        except InputError as error:
            outcomes.add(len(str(error).splitlines()) * "refused")
    assert outcomes == {True, "refused"}


def zipped(**files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def parquet():
    data = io.BytesIO()
    pl.DataFrame({"a": [1], "b": ["x"]}).write_parquet(data)
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t[1]*.csv", b"a,b\n1,x\n"),
        ("t.csv.gz", gzip.compress(b"a,b\n1,x\n")),
        ("t.zip", zipped(**{"d/t.csv": "a,b\n1,x\n", "__MACOSX/._t.csv": "", "README": "Hello"})),
        ("t[1].parquet", parquet()),
    ],
    ids=["glob", "gzip", "zip", "parquet"],
)
def test_containers(read, name, content):
    assert columns(read(content, name)) == {"a": [1], "b": ["x"]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.json", b'{"a": [1]}', "JSON"),
        ("t.csv", zipped(**{"xl/workbook.xml": ""}), "workbook is damaged"),
        ("t.txt", b"% about\n@RELATION t\n", "ARFF"),
        ("t.zip", zipped(**{"a.csv": "", "b.csv": ""}), "holds 2 files"),
        ("t.gz", gzip.compress(b"a,b\n1,x\n")[:-9], "damaged"),
        ("t.parquet", parquet()[:-9], "damaged"),
        ("t.bin", b"\x01\x00\x02", "binary"),
        ("t.csv", b"a\n" + b"x\n" * 9000 + b"\xe9\n", "--encoding"),
    ],
    ids=range(8),
)
def test_refusals(read, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(content, name)


def test_bad_paths_and_options(read, tmp_path):
    causes = {tmp_path: "a folder", "file:///t.csv": "not fetched", tmp_path / "no": "No such"}
    for path, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_table(path)
    for option in ("separator", "quote", "encoding"):
        with pytest.raises(InputError, match=option):
            read("a\n1\n", **{option: "wrong"})
    assert read('a\tb\n"x\t1\n', separator="tab", quote="").row(0) == ('"x', 1)


@pytest.mark.parametrize(
    ("first", "is_data"),
    [
        (",mm,(kg)", False),
        ("-,-,-", False),
        (",NA,NA", True),
        ("ant,lost,lost", True),
        (",3,kg", True),
    ],
)
def test_a_row_of_units_is_left_out_but_one_of_gaps_is_not(tmp_path, recwarn, first, is_data):
    (tmp_path / "t.csv").write_text(f"kind,length,mass\n{first}\nbee,1,2\ncat,3,4\ndog,5,6\n")
    assert len(read_table(tmp_path / "t.csv")) == 3 + is_data
    assert len(recwarn) == (not is_data)


def test_debits_and_wide_digits_are_numbers_but_a_grade_is_not():
    found = parse_numbers(pl.Series(["1,250.50-", "１２．５", "(3)", "2-"]), ".")
    assert found[:3].tolist() == [-1250.5, 12.5, -3] and np.isnan(found[3])


@pytest.mark.parametrize(("others", "na"), [("DE de FR", "NA"), ("DE DE. FR", "NA"), ("no", None)])
def test_a_stray_spelling_does_not_lose_namibia(read, others, na):
    assert read("a,b\n" + "".join(f"{code},1\n" for code in [*others.split(), "NA"]))["a"][-1] == na
