"""The estimators, on samples in memory."""
