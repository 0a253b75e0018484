"""How scores of pairs are compared with their gold, in training and on dev."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.nn import functional


def cosines(vectors: torch.Tensor) -> torch.Tensor:
    """Of the first half of the rows with the second half."""
    return functional.cosine_similarity(*vectors.float().chunk(2))


def uncorrelated(scores: torch.Tensor, gold: np.ndarray) -> torch.Tensor:
    """One minus Pearson's correlation. Unlike squared error, it asks for no particular scale, so it distorts less."""
    target = torch.tensor(gold, dtype=scores.dtype, device=scores.device)
    return 1 - functional.cosine_similarity(scores - scores.mean(), target - target.mean(), dim=0, eps=1e-4)


def spearman(scores: Any, gold: pd.Series) -> float:
    ranks = pd.DataFrame({"score": scores.cpu().numpy(), "gold": gold.to_numpy()}).rank()
    return float(np.nan_to_num(ranks.corr().iloc[0, 1]))
