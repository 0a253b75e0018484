"""Findings as sentences, tables and figures. Nothing is computed here."""
