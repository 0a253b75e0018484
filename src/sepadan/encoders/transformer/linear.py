"""Linear layers, which take nine tenths of a forward pass.

With AVX-512, oneDNN on weights packed in advance is up to twice as fast as torch's default; with only AVX2 it is a
fifth slower. Its operators are private to torch, so each is tried on a small case first, with plain torch as fallback.
"""

import functools
from collections.abc import Callable

import torch
from torch.nn import functional

Layer = Callable[[torch.Tensor], torch.Tensor]
_ROWS = 320  # the batch for which oneDNN lays the weights out


def linear(weight: torch.Tensor, bias: torch.Tensor, precision: str, gelu: bool = False) -> Layer:
    on_cpu = weight.device.type == "cpu"
    if precision == "float32" and on_cpu and _packing_pays() and _packing_works():
        return _packed(weight, bias.clone(), gelu)
    if precision == "int8":
        plain = _int8(weight, bias.clone(), _exact_weight_levels() if on_cpu else None)
    else:
        plain = functools.partial(functional.linear, weight=weight, bias=bias)
    return (lambda x: torch.ops.aten.gelu_(plain(x))) if gelu else plain


def _packed(weight: torch.Tensor, bias: torch.Tensor, gelu: bool) -> Layer:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, _ROWS)
    after, algorithm = ("gelu", "none") if gelu else ("none", "")
    return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, bias, after, [], algorithm)


def _int8(weight: torch.Tensor, bias: torch.Tensor, levels: int | None) -> Layer:
    """Each token has its own scale, so a text's vector does not depend on its neighbours in the batch."""
    scales = weight.abs().amax(dim=1).clamp_min(1e-12) / (levels or 127)
    whole = (weight / scales[:, None]).round_()
    multiply = _integer_product(whole, scales) if levels else _float_product(whole, scales)
    middle = torch.tensor(128.5, device=weight.device)  # the zero point, and a half so that the cast rounds

    def layer(x: torch.Tensor) -> torch.Tensor:
        rows = x.reshape(-1, x.shape[-1])
        step = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_min_(1e-12) / 127
        product = multiply(torch.addcmul(middle, rows, 1 / step).to(torch.uint8))
        return torch.addcmul(bias, product, step, out=product).view(*x.shape[:-1], -1)

    return layer


def _integer_product(whole: torch.Tensor, scales: torch.Tensor) -> Layer:
    packed = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), [_ROWS, whole.shape[1]])
    zeros = torch.zeros(len(whole), dtype=torch.long)
    return lambda x: torch.ops.onednn.qlinear_pointwise(
        x, 1.0, 128, packed, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
    )


def _float_product(whole: torch.Tensor, scales: torch.Tensor) -> Layer:
    weight = whole * scales[:, None]
    return lambda x: functional.linear(x.float() - 128, weight)


def _packing_pays() -> bool:
    return bool(torch.backends.cpu.get_cpu_capability() == "AVX512")


@functools.cache
def _packing_works() -> bool:
    weight = torch.linspace(-1, 1, 64 * 64).view(64, 64)
    try:
        packed = _packed(weight, weight[0], gelu=True)(weight)
    except (AttributeError, RuntimeError, TypeError):
        return False
    return bool(torch.allclose(packed, functional.gelu(functional.linear(weight, weight, weight[0])), atol=1e-4))


@functools.cache
def _exact_weight_levels() -> int | None:
    """Processors without VNNI overflow on 8-bit weights, and need 7-bit ones."""
    x = torch.full((64, 64), 255, dtype=torch.uint8)
    for levels in (127, 63):
        try:
            product = _integer_product(torch.full((64, 64), float(levels)), torch.ones(64))(x)
        except (AttributeError, RuntimeError, TypeError):
            return None
        if bool((product == 64 * 127 * levels).all()):
            return levels
    return None
