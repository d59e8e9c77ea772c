"""Samples, arranged as a batch of problems."""
