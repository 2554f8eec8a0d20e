"""How well default settings recover known classes, against k-means in the same run.

Usage: python benchmarks/quality.py FOLDER [--raw]

FOLDER holds CSV tables with the true class in a column `class`. The score is the adjusted Rand
index at the true number of clusters, as a mean over ten seeds.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import mastaba as mb
from one_hot import one_hot

SEEDS = range(10)


def scores(path: Path, raw: bool) -> dict[str, float]:
    table = pd.read_csv(path)
    classes = table.pop("class")
    k = classes.nunique()
    columns = (
        {"raw numbers": table}
        if raw
        else {
            "standardised one-hot": one_hot(table),
            "0/1 one-hot": one_hot(table, scale_categories=False),
        }
    )
    runs = {"Mastaba": [mb.cluster(table, k, random_state=s, progress=False).labels for s in SEEDS]}
    for name, x in columns.items():
        runs[f"k-means, {name}"] = [
            KMeans(k, n_init=10, random_state=s).fit_predict(x) for s in SEEDS
        ]
    return {
        name: float(np.mean([adjusted_rand_score(classes, labels) for labels in found]))
        for name, found in runs.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--raw", action="store_true", help="k-means on the numbers as they are")
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.glob("*.csv"))
    results = pd.DataFrame({path.stem: scores(path, arguments.raw) for path in paths}).T
    results.loc["mean"] = results.mean()
    print(results.round(3).to_string())
