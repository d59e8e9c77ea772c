"""Warnings that point at the caller's line, from however deep in the package."""

import sys
import warnings


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    # Python 3.11 lacks `skip_file_prefixes`.
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("cgbthresh."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
