"""Times the generator of random pyramids, their check, and reading and writing trees."""

import argparse
import tempfile
from pathlib import Path

from harness import peak_megabytes, race
from mastaba.clustering.structures.exchange import read_tree, write_tree
from mastaba.clustering.structures.generator import random_pyramid

NODES_PER_LEAF = 2.7  # at the default tree probability


def time_generator(n_nodes: int, repeats: int, folder: str) -> None:
    leaves = round(n_nodes / NODES_PER_LEAF)
    pyramid = random_pyramid(leaves, random_state=0)
    times, _ = race(
        {"generate": lambda: random_pyramid(leaves, random_state=0), "check": pyramid.check},
        repeats,
    )
    script = f"from {random_pyramid.__module__} import random_pyramid; random_pyramid({leaves})"
    peak = peak_megabytes(["-c", script], folder)
    print(f"| Generate | {pyramid.n_nodes:,} | {times['generate']:.3g} s | peak {peak:,.0f} MB |")
    print(f"| Check | {pyramid.n_nodes:,} | {times['check']:.3g} s | |", flush=True)


def time_file(file: Path, leaves: int, repeats: int) -> None:
    tree = random_pyramid(leaves, 1, random_state=0)
    tree = tree.with_names(f"Genus_species_{leaf}" for leaf in range(leaves))
    runs = {"Write": lambda: write_tree(tree, file), "Read": lambda: read_tree(file)}
    for task, seconds in race(runs, repeats)[0].items():
        size = f"file of {file.stat().st_size / 1e6:.3g} MB"
        print(f"| {task} {file.suffix} | {tree.n_nodes:,} | {seconds:.3g} s | {size} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small sizes, to check that it runs")
    quick = parser.parse_args().quick
    repeats = 1 if quick else 3
    print("| Task | Nodes | Time | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for n_nodes in [10**4] if quick else [10**5, 10**6, 10**7]:
            time_generator(n_nodes, repeats, folder)
        for name in "t.nwk", "t.graphml":
            time_file(Path(folder, name), 1000 if quick else 50_000, repeats)


if __name__ == "__main__":
    main()
