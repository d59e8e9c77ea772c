"""Formulas and Newton steps that need no backend."""
