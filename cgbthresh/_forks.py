"""Locks and their stand-ins, made so that a forked child inherits none that is held.

A child has only the thread that forked it, so a lock that another thread held is never released.
"""

from __future__ import annotations  # RLock is a function, and no type, at run time

import importlib
import os
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")
_N_LOCKS = 251  # a prime, so that addresses spread over them and few objects share one

_importing = threading.RLock()
_locks: dict[int, threading.RLock] = {}


def at_fork(**callbacks: Callable[[], object]) -> None:
    """`os.register_at_fork`, on the systems that can fork."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(**callbacks)


def _renew_locks() -> None:
    global _importing, _locks
    _importing, _locks = threading.RLock(), {}


at_fork(
    before=lambda: _importing.acquire(),
    after_in_parent=lambda: _importing.release(),
    after_in_child=_renew_locks,
)


def late_import(name: str) -> Any:
    """A module that is too slow to import at the start. A fork waits until it is whole.

    Python locks each module while it loads. This is only for modules that take no other lock
    meanwhile: `logging` takes its own before a fork, and each side would wait for the other.
    """
    with _importing:
        return importlib.import_module(name)


def lock_of(owner: object) -> threading.RLock:
    """Always the same for one object. Objects hold none of their own, which no fork could renew."""
    return _locks.setdefault(id(owner) % _N_LOCKS, threading.RLock())


class cached_property(Generic[_Value]):
    """As in `functools` from Python 3.12 on. In 3.11 that holds one lock for the whole class."""

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self.compute = compute

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: Any, owner: type | None = None) -> _Value:
        if instance is None:  # as help() asks
            return self  # type: ignore[return-value]
        value: _Value = vars(instance).setdefault(self.name, self.compute(instance))
        return value
