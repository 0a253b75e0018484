"""Sums of word vectors, from sparse counts, that gradients pass through."""

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional


def compact(counts: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
    """The counts with only the columns that occur, and which those are."""
    present, columns = np.unique(counts.indices, return_inverse=True)
    return sparse.csr_array((counts.data, columns, counts.indptr), (counts.shape[0], len(present))), present


def sums(counts: sparse.csr_array, table: torch.Tensor) -> torch.Tensor:
    columns, starts = (torch.from_numpy(array.astype(np.int64)) for array in (counts.indices, counts.indptr[:-1]))
    return functional.embedding_bag(columns, table, starts, mode="sum", per_sample_weights=torch.tensor(counts.data))
