"""What was fitted, as named arrays. It is stored with the run, so a name that changes needs a migration."""

import json
from collections.abc import Sequence

import numpy as np

State = dict[str, np.ndarray]


def nest(**parts: object) -> State:
    """The states of the parts that have one, each under its part's name."""
    states = {name: part.state() for name, part in parts.items() if hasattr(part, "state")}
    return {f"{name}.{key}": array for name, state in states.items() for key, array in state.items()}


def part_of(state: State, name: str) -> State:
    return {key.removeprefix(f"{name}."): array for key, array in state.items() if key.startswith(f"{name}.")}


def pack(texts: Sequence[str]) -> np.ndarray:
    """NumPy's own string arrays would pad every text to the longest."""
    return np.frombuffer(json.dumps(list(texts)).encode(), np.uint8)


def unpack(array: np.ndarray) -> list[str]:
    return list(json.loads(array.tobytes()))
