"""Formulas that need no backend."""
