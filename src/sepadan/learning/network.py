"""Prepares a transformer for training on a small machine."""

from typing import Any

import torch

from sepadan.encoders.transformer import reference
from sepadan.encoders.transformer.encoder import Transformer
from sepadan.encoders.transformer.model import PLAIN_BERTS, position_padding
from sepadan.errors import SepadanError, brief

_ROW = 96  # tokens; attention costs little at this length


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


def skip_padding(network: Any) -> None:
    """Half of a random batch is padding. So lay its texts end to end in rows, masked from each other."""
    if type(network).__name__ not in PLAIN_BERTS:
        return
    padded, pad = network.forward, position_padding(network)

    def forward(input_ids: Any = None, attention_mask: Any = None, **options: Any) -> Any:
        if attention_mask is None or not attention_mask[:, 0].all():  # unpadded, or padded on the left
            return padded(input_ids, attention_mask=attention_mask, **options)
        real, device = attention_mask.bool(), input_ids.device
        width = max(_ROW, real.shape[1])
        starts = torch.tensor(_first_fit(real.sum(1).tolist(), width), device=device)
        within = torch.arange(real.shape[1], device=device).expand_as(real)
        places, rows = (starts[:, None] + within)[real], int(starts.max()) // width + 1

        def laid_out(values: torch.Tensor) -> torch.Tensor:
            return values.new_zeros(rows * width).index_put_((places,), values[real]).view(rows, width)

        positions = within if pad is None else (input_ids != pad).cumsum(1) * (input_ids != pad) + pad
        text = laid_out(torch.arange(1, len(real) + 1, device=device)[:, None].expand_as(real))
        hidden = (text[:, None, :, None] != text[:, None, None, :]) * -1e9
        ids = laid_out(input_ids)
        output = padded(ids, attention_mask=hidden, position_ids=laid_out(positions), token_type_ids=ids * 0)
        states = output.last_hidden_state.flatten(0, 1)[places]
        output.last_hidden_state = states.new_zeros(*real.shape, states.shape[-1]).index_put((real,), states)
        if network.pooler is not None:
            output.pooler_output = network.pooler(output.last_hidden_state)
        return output

    network.forward = forward


def _first_fit(lengths: list[int], width: int) -> list[int]:
    """Where each text starts, counting through the rows."""
    used: list[int] = []
    starts = [0] * len(lengths)
    for text in sorted(range(len(lengths)), key=lambda text: -lengths[text]):
        row = next((row for row, size in enumerate(used) if size + lengths[text] <= width), len(used))
        used += [0] * (row == len(used))
        starts[text] = row * width + used[row]
        used[row] += lengths[text]
    return starts
