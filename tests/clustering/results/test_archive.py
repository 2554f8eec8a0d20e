import os
import tracemalloc
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import mastaba as mb
from support.damage import changed, members, write_members
from support.data import FOOD, distributions, mixed_table


@pytest.fixture
def saved(rng, tmp_path):
    table = mixed_table(rng, 80)[0].with_columns(name=np.array([f"Žiga {n}" for n in range(80)]))
    result = mb.cluster(table, n_leaders=10, describe=["flag"])
    result.save(tmp_path / "r.mastaba")
    return table, result, tmp_path / "r.mastaba"


def rewrite(path, name, change):
    contents = members(path)
    write_members(path, contents | {name: changed(name, contents[name], change)})


def test_a_result_comes_back_whole(saved):
    table, result, path = saved
    loaded = mb.load(path)
    assert loaded.report() == result.report()
    assert loaded.units.variables == result.units.variables
    for part in "label_table", "leader_table", "profile_table":
        assert getattr(loaded, part)().equals(getattr(result, part)())
    np.testing.assert_array_equal(loaded.structure.to_linkage(), result.structure.to_linkage())
    np.testing.assert_array_equal(loaded.assign(table), result.labels)


def test_distributions_and_single_rows_come_back(rng, tmp_path):
    for units in distributions(rng, 30), mb.Encoder().fit_transform({"x": [1]}):
        result = mb.cluster(units, metric="l1")
        result.save(tmp_path / "r.mastaba")
        np.testing.assert_array_equal(mb.load(tmp_path / "r.mastaba").assign(units), result.labels)


def test_the_file_holds_no_ignored_column_raw_value_or_absolute_path(rng, tmp_path):
    table = mixed_table(rng, 40)[0].with_columns(password=np.array(["hunter2", "swordfish"] * 20))
    table.write_csv(tmp_path / "t.csv")
    mb.cluster(tmp_path / "t.csv", 2, ignore=["password"]).save(tmp_path / "r.mastaba")
    everything = b"".join(members(tmp_path / "r.mastaba").values())
    secrets = ["password", "hunter2", str(tmp_path), *map(repr, table["income"])]
    assert not [secret for secret in secrets if secret.encode() in everything]
    assert mb.load(tmp_path / "r.mastaba").source.path == tmp_path / "t.csv"


def test_a_newer_version_is_named(saved):
    rewrite(saved[2], "mastaba.json", lambda manifest: {"version": manifest["version"] + 1})
    with pytest.raises(mb.InputError, match="newer Mastaba"):
        mb.load(saved[2])


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("units.values.npy", lambda codes: codes | 128),
        ("leader_labels.npy", lambda labels: labels + 1),
        ("centres.npy", lambda shares: shares[:, 1:]),
        ("structure.child_nodes.npy", lambda nodes: nodes[::-1]),
        ("nodes.npy", lambda nodes: nodes.astype(object)),
        ("mastaba.json", lambda manifest: manifest | {"units": manifest["units"]["described"]}),
        ("mastaba.json", lambda manifest: []),
    ],
)
def test_parts_that_do_not_fit_are_refused(saved, name, change):
    rewrite(saved[2], name, change)
    with pytest.raises(mb.InputError, match="damaged"):
        mb.load(saved[2])


def test_a_damaged_file_is_refused_or_reads_the_same(rng, saved):
    _, result, path = saved
    whole, refusals = path.read_bytes(), 0
    for position in rng.integers(len(whole), size=60):
        flipped = bytes([whole[position] ^ 0x55])
        for data in whole[:position], whole[:position] + flipped + whole[position + 1 :]:
            path.write_bytes(data)
            try:
                assert mb.load(path).report() == result.report()
            except mb.InputError:
                refusals += 1
    assert refusals > 90


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
@pytest.mark.parametrize("action", ["save", "export"])
def test_a_failed_write_leaves_the_earlier_file(saved, monkeypatch, failure, action):
    _, result, path = saved
    path = path.rename(path.with_suffix(""))  # a name that suits both
    before = path.read_bytes()

    def fail(descriptor):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        getattr(result, action)(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_the_source_is_never_overwritten(tmp_path):
    table = tmp_path / "food.csv"
    table.write_bytes(FOOD.read_bytes())
    (tmp_path / "link.csv").symlink_to(table)
    result = mb.cluster(table, 2)
    for write in result.save, result.export:
        with pytest.raises(mb.InputError, match=r"would overwrite food\.csv"):
            write(tmp_path / "link.csv")
    assert table.read_bytes() == FOOD.read_bytes()


def test_large_arrays_are_not_copied_and_weights_of_one_take_no_room(rng, tmp_path):
    result, path = mb.cluster(rng.normal(size=(50, 20)), 2), tmp_path / "r.mastaba"
    codes, labels = np.tile(result.units.codes, (50_000, 1)), np.tile(result.leader_labels, 50_000)
    units = replace(result.units, values=codes, weights=np.ones(len(codes)))
    size = codes.nbytes + labels.nbytes
    tracemalloc.start()
    try:
        replace(result, units=units, leader_labels=labels).save(path)
        assert tracemalloc.get_traced_memory()[1] < size / 4
        loaded = mb.load(path)
        assert tracemalloc.get_traced_memory()[1] < 1.3 * size
    finally:
        tracemalloc.stop()
    assert np.array_equal(loaded.units.codes, codes)
    assert (loaded.units.weights.strides, loaded.units.weights.sum()) == ((0,), len(codes))


def test_names_that_swell_as_json_stay_within_what_a_reader_allows(tmp_path):
    names = pl.Series(["\0" * 150] * 40_000)
    mb.save(mb.Pyramid.flat(len(names)).with_names(names), tmp_path / "r.mastaba")
    assert mb.load(tmp_path / "r.mastaba").names[:-1].equals(names)
