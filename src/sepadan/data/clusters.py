"""Rows that are tied together, and so must stay on one side of a split."""

import numpy as np


def clusters(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each row links two numbered things. Rows in one chain of links get the same number."""
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(first)), (first, second)), shape=(max(first.max(), second.max()) + 1,) * 2)
    return np.asarray(csgraph.connected_components(links, directed=False)[1][first])
