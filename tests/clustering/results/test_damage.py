"""Result files and trees that are altered, oversized or extremely deep."""

import io
import shutil
import struct
import warnings
import zipfile
from contextlib import suppress

import numpy as np
import pytest

import mastaba as mb
from mastaba.clustering.results.archive import VERSION
from support.damage import MANIFEST, altered, linux, members, run_limited, write_members
from support.kept import KEPT, new_rows

SOUND = KEPT / f"version-{VERSION}"


def uses(result, folder):
    yield lambda: mb.save(result, folder / "again.mastaba")
    if isinstance(result, mb.Pyramid):
        yield from (result.to_graphml, result.induced, lambda: result.cut(2))
        return
    yield from (result.report, result.label_table, lambda: result.cut(2))
    if (rows := new_rows(result, folder)) is not None:
        yield lambda: result.assign(rows)
    if isinstance(result, mb.Result):
        yield from (result.leader_table, lambda: result.criterion, lambda: result.means(0))
        yield lambda: result.to_hierarchy().content.with_clusters(2).content.label_table()


def is_refused(path):
    """Or else it works: whatever fails later must do so with an InputError."""
    with warnings.catch_warnings(action="ignore"):
        try:
            result = mb.load(path)
        except mb.InputError:
            return True
        for use in uses(result, path.parent):
            with suppress(mb.InputError):
                use()
    return False


@pytest.mark.parametrize("name", sorted(path.name for path in SOUND.glob("*.mastaba")))
def test_an_altered_file_is_refused_or_works(name, tmp_path, rng):
    path = shutil.copytree(SOUND, tmp_path / "copy") / name
    contents, refusals = members(path), 0
    for _ in range(30):
        write_members(path, altered(contents, rng))
        refusals += is_refused(path)
    assert refusals >= 15


def npy(shape, dtype="|u1"):
    header = {"descr": dtype, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return buffer.getvalue()


def write_hostile_results(folder):
    contents, codes = members(SOUND / "hierarchy.mastaba"), "units.values.npy"
    cases = {
        "header": ({codes: npy((10**12, 5))}, "not as long as its header says"),
        "no-columns": ({codes: npy((10**17, 0))}, "the codes"),
        "objects": ({codes: npy((1,), "|O") + bytes(8)}, "not an array of plain numbers"),
        "deep-header": ({codes: npy(())[:8] + b"\0\x20" + b"(" * 8192}, "damaged"),
        "expansion": ({codes: npy((4 * 10**7,)) + bytes(4 * 10**7)}, "expands more"),
        "deep": ({MANIFEST: "[" * 10**6}, "Stack overflow"),
        "numbers": ({"units.names.jsonl": "[1]"}, "something else than texts"),
    }
    for name, (changes, message) in cases.items():
        write_members(folder / f"{name}.mastaba", contents | changes, zipfile.ZIP_DEFLATED)
        yield folder / f"{name}.mastaba", message
    write_members(folder / "wide.mastaba", contents | {MANIFEST: "[" + "[]," * 10**7 + "0]"})
    yield folder / "wide.mastaba", "would need"
    write_members(folder / "bzip2.mastaba", contents, zipfile.ZIP_BZIP2)
    yield folder / "bzip2.mastaba", "expands more"
    write_members(path := folder / "directory.mastaba", contents)
    data = bytearray(path.read_bytes())
    struct.pack_into("<II", data, data.index(b"PK\x01\x02") + 20, 2**31, 2**31)
    path.write_bytes(data)
    yield path, "expands more"


def write_hostile_trees(folder):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    cases = {
        "open.nwk": ("(" * 10**5, "never closed"),
        "deep.nwk": ("(" * 10**7, "would need"),
        "comments.nwk": ("[[]" * 10**5, "never closed"),
        "quotes.nwk": ("(" + "'a'" * 10**5 + "'", "never closed"),
        "deep.json": ("[" * 10**5, "never closed"),
        "object.json": ('{"children":[' * 10**5, "neither Newick nor GraphML"),
        "deep.graphml": ("<a>" * 10**6, "nested more than"),
        "edges.graphml": ("<edge/>" * 6 * 10**6, "would need"),
        "laughs.graphml": (f'<!DOCTYPE g [<!ENTITY e0 "a">{entities}]><g>&e9;</g>', "DOCTYPE"),
        "rows.txt": ("1\n" * 10**7, "would need"),
        "row.txt": ("10 " * 10**7, "four numbers a row"),
    }
    for name, (text, message) in cases.items():
        (folder / name).write_text(text)
        yield folder / name, message
    (folder / "header.npy").write_bytes(npy((10**12, 4), "<f8"))
    yield folder / "header.npy", "damaged"
    with (folder / "huge.nwk").open("wb") as file:
        file.truncate(10**10)  # a hole, which takes no disk
    yield folder / "huge.nwk", "under ulimit -d"


@linux
def test_hostile_files_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    cases = dict([*write_hostile_results(tmp_path), *write_hostile_trees(tmp_path)])
    code = """import mastaba as mb
for path in sys.argv[1:]:
    try:
        print((mb.load if path.endswith(".mastaba") else mb.read_tree)(path))
    except mb.InputError as error:
        print(error)"""
    done = run_limited(code, *cases, DATA=700_000_000, CPU=30)
    shutil.rmtree(tmp_path)
    assert done.returncode == 0, done.stderr
    for (path, message), line in zip(cases.items(), done.stdout.splitlines(), strict=True):
        assert str(path) in line
        assert message in line
        assert len(line) < len(str(path)) + 300
