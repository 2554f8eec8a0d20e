"""Trees from and to elsewhere: Newick, GraphML and SciPy's linkage matrices."""

from mastaba.clustering.structures.exchange.formats import TREE_SUFFIXES, read_tree, write_tree

__all__ = ["TREE_SUFFIXES", "read_tree", "write_tree"]
