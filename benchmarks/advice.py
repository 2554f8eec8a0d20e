"""How often the recommender's first advice repairs a damaged clustering.

Usage: python benchmarks/advice.py [--quick] [--trials N] [--seed N] [--labels-only] [FOLDER]

Each CSV table in FOLDER has numeric columns and a column `class`. It is cut to 900 rows and
standardised. Without a folder, two generated tables are used.

A join unites a random class with one of the two that come nearest to it. A cut divides a random
class, in turns across a random direction and by 2-means. The first advice repairs it if it has the
right action and clusters, and wins back three quarters of the adjusted Rand index that was lost.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from mastaba.clustering.ensembles.aggregate import Aggregate, aggregate
from mastaba.clustering.ensembles.augur.advice import recommend
from mastaba.clustering.ensembles.panel import default_members
from mastaba.clustering.results.ensemble_job import ensemble

ROWS = 900
WON_BACK = 0.75

Table = tuple[str, np.ndarray, np.ndarray]


def tables(folder: Path | None, rng: np.random.Generator) -> Iterator[Table]:
    if folder is None:
        yield "blobs", *make_blobs(300, 4, centers=5, random_state=0)
        yield "moons", *make_moons(300, noise=0.05, random_state=0)
    for path in sorted(folder.glob("*.csv")) if folder else ():
        table = pl.read_csv(path, infer_schema_length=None)
        table = table[rng.permutation(len(table))[:ROWS]]
        classes = np.unique(table["class"].to_numpy(), return_inverse=True)[1]
        yield path.stem, table.drop("class").to_numpy(), classes


def joined(points: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    one = rng.integers(truth.max() + 1)
    others = np.delete(np.arange(truth.max() + 1), one)
    gaps = [cdist(points[truth == one], points[truth == other]).min() for other in others]
    return np.where(truth == rng.choice(others[np.argsort(gaps)[:2]]), one, truth)


def cut(points: np.ndarray, truth: np.ndarray, rng: np.random.Generator, turn: int) -> np.ndarray:
    rows = np.flatnonzero(truth == rng.integers(truth.max() + 1))
    if turn % 2:
        side = KMeans(2, n_init=1, random_state=rng.integers(2**31)).fit_predict(points[rows]) == 1
    else:
        along = points[rows] @ rng.normal(size=points.shape[1])
        side = along > np.quantile(along, rng.uniform(0.25, 0.75))
    labels = truth.copy()
    labels[rows[side]] = truth.max() + 1
    return labels


def is_repaired(found: Aggregate, truth: np.ndarray, damaged: np.ndarray, action: str) -> bool:
    before = found.with_labels(damaged)
    first = recommend(before)[0]
    classes, clusters = np.unique([truth, before.labels], axis=1)
    wrong = clusters[(np.bincount(classes)[classes] > 1) | (np.bincount(clusters)[clusters] > 1)]
    if (first.action, set(first.clusters)) != (action, set(wrong)):
        return False
    lost, left = (1 - adjusted_rand_score(truth, x.labels) for x in (before, first.apply(before)))
    return left <= (1 - WON_BACK) * lost


def rates(
    found: Aggregate, points: np.ndarray, truth: np.ndarray, n: int, seed: int
) -> list[float]:
    rng = np.random.default_rng(seed)
    joins = [is_repaired(found, truth, joined(points, truth, rng), "split") for _ in range(n)]
    cuts = [is_repaired(found, truth, cut(points, truth, rng, t), "merge") for t in range(n)]
    advice = recommend(found.with_labels(truth))
    n_stable = sum(one.action == "stable" for one in advice)
    return [np.mean(joins), np.mean(cuts), n_stable == len(advice), n_stable / (truth.max() + 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--quick", action="store_true", help="few trials, to check that it runs")
    parser.add_argument("--trials", type=int, default=10, help="of each kind, for each table")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--labels-only", action="store_true", help="aggregate without the points")
    arguments = parser.parse_args()
    rng, n_trials = (
        np.random.default_rng(arguments.seed),
        2 if arguments.quick else arguments.trials,
    )

    def show(name: str, values: np.ndarray) -> None:
        print(f"| {name} | {' | '.join(f'{value:.0%}' for value in values)} |", flush=True)

    print("| Table | Joins repaired | Cuts repaired | Truth left alone | True classes stable |")
    print("|---" * 5 + "|")
    rows = []
    for name, raw, truth in tables(arguments.folder, rng):
        points = scale(raw).astype(np.float32)
        if arguments.labels_only:
            found = aggregate(default_members(points, rng), 1)
        else:
            found = ensemble(points, 1, random_state=rng, progress=False)
        rows.append(np.array(rates(found, points, truth, n_trials, arguments.seed)))
        show(name, rows[-1])
    show("mean", np.mean(rows, axis=0))
    print(f"\nRepaired in all trials: {np.mean(rows, axis=0)[:2].mean():.1%}")


if __name__ == "__main__":
    main()
