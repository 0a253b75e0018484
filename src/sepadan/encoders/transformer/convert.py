"""Once for each model: let sentence-transformers read it, and keep what the fast back end needs.

The fast back end is used only if it then gives the same vectors as sentence-transformers.
"""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file

from sepadan.encoders.transformer import reference
from sepadan.encoders.transformer.model import PLAIN_BERTS, POOLINGS, Readout, position_padding
from sepadan.encoders.transformer.native import Native
from sepadan.encoders.transformer.static import Static
from sepadan.errors import SepadanError
from sepadan.progress import say

_PROBES = [
    "Ya.",
    "  Anak-anak BERMAIN di kafé,\tjam 07.30! 😀 ",
    "Jangan lupa membayar Rp15.000 sebelum pulang.",
]
_TOLERANCE = 1e-5


def convert(source: Path, folder: Path, trust_remote_code: bool) -> None:
    say("  Preparing the model; this happens once.")
    model = reference.load(source, trust_remote_code=trust_remote_code)
    about = _describe(model, source)
    if _is_plain_bert(model, about):
        _export(model, folder)
        about["native"] = _agrees(model, folder, about)
    elif [type(module).__name__ for module in model] in (["StaticEmbedding"], ["StaticEmbedding", "Normalize"]):
        np.save(folder / "table.npy", model[0].embedding.weight.detach().numpy())
        model[0].tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        (folder / "native.json").write_text(json.dumps({"normalize": len(model) == 2}))
        ours, expected = Static(folder, about["prompt"]).encode(_PROBES), model.encode(_PROBES)
        about["native"] = ours.shape == expected.shape and bool(np.allclose(ours, expected, rtol=0, atol=_TOLERANCE))
    if not about["native"]:
        for file in folder.iterdir():
            file.unlink()
    (folder / "model.json").write_text(json.dumps(about))


def _describe(model: Any, source: Path) -> dict[str, Any]:
    card = source / "README.md"
    licence = re.search(r"(?m)^license:\s*(\S+)", card.read_text("utf-8", "replace")) if card.exists() else None
    about = {
        "native": False,
        "depth": 0,
        "pooling": "own",
        "prompt": model.prompts.get(model.default_prompt_name) or "",
        "max_length": None,
        "longest_input": None,
        "licence": licence and licence[1].strip("\"'"),
        "size_mb": sum(tensor.nbytes for tensor in model.parameters()) / 1e6,
    }
    if modules := reference.layers_and_pooling(model):
        transformer, pooling = modules
        if len(model.tokenizer) <= len(model.tokenizer.all_special_tokens):
            raise SepadanError(f"{source} has no vocabulary. Save the tokenizer into the same folder as the model.")
        config = transformer.auto_model.config
        longest = max(getattr(config, "max_position_embeddings", 0), 0) or None
        if longest and (padding := position_padding(transformer.auto_model)) is not None:
            longest -= padding + 1
        limits = [limit for limit in (model.max_seq_length, longest) if limit and limit < 10**7]
        about |= {
            "depth": config.num_hidden_layers,
            "pooling": pooling.pooling_mode if pooling.pooling_mode in POOLINGS else "own",
            "max_length": min(limits, default=None),
            "longest_input": longest,
        }
    return about


def _is_plain_bert(model: Any, about: dict[str, Any]) -> bool:
    if about["pooling"] == "own" or [type(module).__name__ for module in model][2:] not in (
        [],
        ["Normalize"],
    ):
        return False
    network = model[0].auto_model
    return (
        type(network).__name__ in PLAIN_BERTS
        and type(network).__module__.startswith("transformers.")
        and network.config.hidden_act == "gelu"
        and not network.config.is_decoder
        and not getattr(model[0], "processing_kwargs", None)
        and model[1].include_prompt
        and model.truncate_dim is None
        and hasattr(model.tokenizer, "backend_tokenizer")
    )


def _export(model: Any, folder: Path) -> None:
    network = model[0].auto_model
    state = network.state_dict()
    state["embeddings.word_embeddings.weight"].numpy().tofile(folder / "words.f32")
    layers = {
        "positions": state["embeddings.position_embeddings.weight"],
        "segment": state["embeddings.token_type_embeddings.weight"][0],
    }
    for name, tensor in state.items():
        short = name.removeprefix("encoder.layer.")
        if ".query." in name:  # one product serves query, key and value
            parts = [state[name.replace("query", part)] for part in ("query", "key", "value")]
            layers[short.replace(".query", "")] = torch.cat(parts)
        elif ".self." not in name and name.startswith(("encoder.", "embeddings.LayerNorm")):
            layers[short] = tensor.contiguous()
    save_file(layers, folder / "layers.safetensors")
    model.tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    config = {
        "depth": network.config.num_hidden_layers,
        "heads": network.config.num_attention_heads,
        "epsilon": network.config.layer_norm_eps,
        "position_padding": position_padding(network),
        "truncation_side": model.tokenizer.truncation_side,
        "normalize": len(model) == 3,
    }
    (folder / "native.json").write_text(json.dumps(config))


def _agrees(model: Any, folder: Path, about: dict[str, Any]) -> bool:
    expected = model.encode(_PROBES)
    model.to("meta")  # frees the weights before the second copy is loaded
    native = Native(folder, "float32", "cpu", about["prompt"], about["max_length"])
    with torch.inference_mode():
        (vectors,) = native.forward(_PROBES, native.tokenize(_PROBES)[0], [Readout(about["depth"], about["pooling"])])
    return bool(np.allclose(vectors.numpy(), expected, rtol=0, atol=_TOLERANCE))
