"""Statistics over stored predictions. Nothing here loads a model."""
