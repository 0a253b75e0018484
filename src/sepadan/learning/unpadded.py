"""A BERT forward pass for training that spends nothing on padding, which is half of a random batch."""

from typing import Any

import torch
from torch.nn import functional
from transformers.modeling_outputs import BaseModelOutputWithPoolingAndCrossAttentions as Output

from sepadan.encoders.transformer.model import PLAIN_BERTS, position_padding


def skip_padding(network: Any, first_only: bool = False) -> None:
    """With `first_only`, the last layer gives each text's first token alone, which is all that a head reads."""
    if type(network).__name__ not in PLAIN_BERTS or network.config.is_decoder:
        return
    padded, pad = network.forward, position_padding(network)

    def forward(input_ids: Any = None, attention_mask: Any = None, **options: Any) -> Any:
        # A GPU would lose more by attending text by text than it gains.
        if attention_mask is None or input_ids.device.type != "cpu" or not attention_mask[:, 0].all():
            return padded(input_ids, attention_mask=attention_mask, **options)
        real, lengths = attention_mask.bool(), attention_mask.sum(1)
        positions = real.cumsum(1) - 1 if pad is None else (input_ids != pad).cumsum(1) * (input_ids != pad) + pad
        ids = input_ids[real][None]
        x = network.embeddings(input_ids=ids, position_ids=positions[real][None], token_type_ids=ids * 0)
        *lower, last = network.encoder.layer
        for layer in lower:
            x = _through(layer, x, lengths)
        x = _through(last, x, lengths, first_only)[0]
        states = x[:, None] if first_only else x.new_zeros(*real.shape, x.shape[-1]).index_put((real,), x)
        return Output(last_hidden_state=states, pooler_output=network.pooler and network.pooler(states))

    network.forward = forward


def _through(layer: Any, x: torch.Tensor, lengths: torch.Tensor, first_only: bool = False) -> torch.Tensor:
    """`x` is one row that holds all the texts, end to end. Only attention has to tell them apart."""
    own, sizes = layer.attention.self, lengths.tolist()
    asking = x[:, lengths.cumsum(0) - lengths] if first_only else x

    def by_text(rows: torch.Tensor, sizes: list[int]) -> list[torch.Tensor]:
        return [text.transpose(1, 2) for text in rows.unflatten(2, (own.num_attention_heads, -1)).split(sizes, 1)]

    queries = by_text(own.query(asking), [1] * len(sizes) if first_only else sizes)
    mixed = [
        functional.scaled_dot_product_attention(*parts, dropout_p=own.dropout.p * own.training).transpose(1, 2)
        for parts in zip(queries, by_text(own.key(x), sizes), by_text(own.value(x), sizes), strict=True)
    ]
    return layer.feed_forward_chunk(layer.attention.output(torch.cat(mixed, 1).flatten(2), asking))
