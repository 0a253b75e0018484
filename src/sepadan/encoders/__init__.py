"""Texts in, one vector each out. `base.py` has the contract."""
