"""Transformer encoders. A run whose vectors are all cached imports neither back end, and so no torch."""
