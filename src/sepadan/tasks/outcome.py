"""What a task returns."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from sepadan.encoders.state import State


@dataclass
class Outcome:
    predictions: pd.DataFrame
    facts: dict[str, Any]
    held_out: pd.DataFrame | None = None  # the scored pairs on which `estimate` was calibrated
    dev: pd.DataFrame | None = None  # for select=dev
    fitted: State = field(default_factory=dict)
