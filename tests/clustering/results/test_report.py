import re

import numpy as np
import polars as pl
import pytest
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import squareform

import mastaba as mb
from support.data import mixed_table


def meeting(table, trait):
    """The rows that meet a trait, read from its words alone."""
    column, condition = table[trait.variable], trait.condition
    if condition.startswith("is not"):
        rest = condition.removeprefix("is not ")
        return ~meeting(
            table, trait._replace(condition="is missing" if rest == "missing" else f"= {rest}")
        )
    if condition == "is missing":
        return column.is_null().to_numpy()
    relation, value = condition.split(" ", 1)
    if not column.dtype.is_numeric():
        return column.fill_null("(missing)").is_in(re.split(", | or ", value)).to_numpy()
    low, high = float(value.split(" to ")[0]), float(value.split(" to ")[-1])
    low, high = {"<=": (-np.inf, high), ">=": (low, np.inf), "=": (low, high)}[relation]
    return column.is_between(low, high).fill_null(False).to_numpy()


@pytest.mark.parametrize("seed", range(6))
def test_every_stated_share_can_be_counted_in_the_table(seed):
    rng = np.random.default_rng(seed)
    table = (
        mixed_table(rng, 500, n_groups=5)[0]
        .drop("size", "flag")
        .with_columns(pl.col("length", "income").round(1))
    )
    result = mb.cluster(table, 2 + 2 * seed)
    assert len(set(result.names)) == result.n_clusters
    for cluster, traits in enumerate(result.traits):
        assert traits == sorted(traits, key=lambda trait: -round(trait.gap, 6)) != []
        for trait in traits:
            meets, inside = meeting(table, trait), result.labels == cluster
            assert (trait.share, trait.elsewhere) == pytest.approx(
                (meets[inside].mean(), meets[~inside].mean())
            )


def test_a_small_report_in_full():
    table = {
        "age": [20, 22, 25, 60, 70],
        "town": ["Bled", "Bled", "Bled", "Koper", None],
        "ill": ["no", "no", "yes", "yes", "yes"],
        "year": [2020] * 5,
    }
    result = mb.cluster(table, 2, describe="ill")
    correlation = cophenet(result.structure.to_linkage(), squareform(mb.pairwise(result.leaders)))[
        0
    ]
    assert str(result).splitlines() == [
        "The table: 5 rows, 2 variables, 2 clusters",
        "",
        "Columns",
        "  numeric:      age",
        "  nominal:      town",
        "  described:    ill",
        "  year: left out: constant",
        "",
        "Cluster 0, 3 rows (60.0%): age <= 25; town = Bled",
        "  age <= 25         100% here,   0% elsewhere",
        "  town = Bled       100% here,   0% elsewhere",
        "",
        "Cluster 1, 2 rows (40.0%): age >= 60; town is not Bled",
        "  age >= 60         100% here,   0% elsewhere",
        "  town is not Bled  100% here,   0% elsewhere",
        "",
        "ill, by cluster",
        "  cluster  no  yes",
        "        0   2    1",
        "        1   0    2",
        "",
        "A hierarchy of 9 nodes over 5 leaders, by ward linkage.",
        f"Its heights correlate with the leaders' dissimilarities at {correlation:.2f}.",
    ]


def test_profiles_and_leaders_agree_with_counting(rng):
    table = mixed_table(rng, 300)[0]
    result = mb.cluster(table, 3, n_leaders=20, describe=["colour"])
    profiles = result.profile_table()
    counted = table.with_columns(cluster=result.labels).group_by("cluster", "colour").len()
    found = profiles.filter(pl.col("variable") == "colour", pl.col("count") > 0)
    assert sorted(found.select("cluster", "class", "count").rows()) == sorted(counted.rows())
    assert set(profiles.group_by("variable").agg(pl.col("count").sum())["count"]) == {300}
    assert profiles.filter(variable="income")["class"].n_unique() == 6

    leaders = result.leader_table()
    assert (leaders["size"] * leaders["size:small"]).sum() == pytest.approx(
        (table["size"] == "small").sum()
    )


def test_users_text_is_shown_as_typed_and_is_inert(tmp_path):
    names = ["=1+1", "<b>&", "a##b", "100%s", "[red]", "\x1b[2Jwiped"]
    result = mb.cluster({"@name": names, "=kind": names}, 6, id="@name")
    report = result.report()
    assert all(f"=kind = {name}" in report for name in [*names[:-1], r"\x1b[2Jwiped"])
    assert "\x1b" not in report
    for what in "labels", "leaders", "profiles":
        result.export(tmp_path / "out.csv", what)
        cells = pl.read_csv(tmp_path / "out.csv", has_header=False, infer_schema=False)
        assert not any(cell.startswith(("=", "@")) for row in cells.rows() for cell in row)


def test_an_id_called_cluster_does_not_hide_the_labels():
    table = mb.cluster({"cluster": list("abc"), "x": [1, 2, 9]}, 2, id="cluster").label_table()
    assert table.select("id", "cluster").rows() == [("a", 0), ("b", 0), ("c", 1)]
