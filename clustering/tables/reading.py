"""Reading a table from a file."""

import polars as pl

from mastaba.clustering.files import FilePath


def read_table(path: FilePath) -> pl.DataFrame:
    return pl.read_csv(str(path), infer_schema_length=None, null_values=["NA", "?"], glob=False)
