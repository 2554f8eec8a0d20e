"""The script that Mastaba replaces: pandas, standardised one-hot columns, and k-means.

Usage: python one_hot.py TABLE K LABELS.csv
"""

import sys

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

MOST_CATEGORIES = 250  # as in Mastaba; with every category the flights would take 30 GB


def one_hot(table: pd.DataFrame, scale_categories: bool = True) -> np.ndarray:
    numbers = table.select_dtypes("number")
    words = table.drop(columns=numbers.columns)
    words = words.loc[:, words.nunique() <= MOST_CATEGORIES]
    parts = [numbers.fillna(numbers.median())]
    parts += [pd.get_dummies(words, dummy_na=True)] if words.shape[1] else []
    columns = pd.concat(parts, axis=1)
    scaled = StandardScaler().fit_transform(columns)
    if not scale_categories:
        scaled[:, numbers.shape[1] :] = columns.iloc[:, numbers.shape[1] :]
    return scaled


if __name__ == "__main__":
    table, n_clusters, output = sys.argv[1:]
    labels = KMeans(int(n_clusters), random_state=0).fit_predict(one_hot(pd.read_csv(table)))
    pd.DataFrame({"cluster": labels}).to_csv(output)
