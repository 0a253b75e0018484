"""Prepares a transformer for training on a small machine."""

from typing import Any

import torch

from sepadan.encoders.transformer import reference
from sepadan.encoders.transformer.encoder import Transformer
from sepadan.errors import SepadanError, brief


def load(kind: Any, encoder: Transformer, seed: int, **options: Any) -> tuple[Any, bool]:
    """The encoder's network under the head of a transformers auto class, and whether any of it is newly made."""
    torch.manual_seed(seed)
    options |= {"trust_remote_code": encoder.trust_remote_code, "dtype": torch.float32, "output_loading_info": True}
    try:
        with reference.quietly():
            model, loading = kind.from_pretrained(encoder.setup.model.source, **options)
    except (ValueError, OSError) as error:
        raise SepadanError(f"{encoder.path} cannot be trained this way ({brief(error)}). Try xlmr_base.") from None
    return model, bool(loading["missing_keys"])


def trainable(model: Any, network: Any, rate: float) -> dict[str, tuple[torch.Tensor, float]]:
    """All but the word embeddings. They are two thirds of a multilingual model, and most would see no example."""
    model.requires_grad_(True)
    network.get_input_embeddings().requires_grad_(False)
    return {name: (tensor, rate) for name, tensor in model.named_parameters() if tensor.requires_grad}


def autocast(device: str, precision: str) -> Any:
    if precision not in ("float32", "bfloat16"):
        raise SepadanError(f"Training cannot use encoder.precision={precision}. Use float32 or bfloat16.")
    return torch.autocast(device.partition(":")[0], torch.bfloat16, enabled=precision == "bfloat16")
