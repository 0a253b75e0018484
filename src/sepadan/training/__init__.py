"""Recipes that each write a model folder, which `encoder=model` and sentence-transformers load."""
