"""The method of find_threshold, on padded rows of histograms."""
