"""Samples in any container, as a batch of problems."""
