"""The state of a batch of models as a plain dictionary, which says what it is and whether it is
whole."""

from collections.abc import Mapping
from typing import Any

from .._forks import late_import
from .._inputs.plain import from_plain, to_plain
from .stored import CUTPOINT, CUTPOINT_FORMAT, MODEL_FORMAT, refuse_later

_FORMAT = "cgbthresh"


def _checksum(data: dict[str, Any]) -> str:
    """It ignores what a store of JSON may change: the order of keys, and 1.0 against 1."""
    binascii, json = map(late_import, ("binascii", "json"))

    def number(text: str) -> float:
        return float(text) + 0.0  # which also drops the sign of 0

    uniform = json.loads(json.dumps(data), parse_int=number, parse_float=number)
    return f"{binascii.crc32(json.dumps(uniform, sort_keys=True).encode()):08x}"


def to_checked_dict(state: dict[str, Any]) -> dict[str, Any]:
    data = {"format": _FORMAT, **to_plain(state)}
    return data | {"checksum": _checksum(data)}


def from_checked_dict(d: Any, kind: str | None = None) -> dict[str, Any]:
    """Only a checksum can tell that no number or name was rounded, edited or lost.

    The `kind` is CUTPOINT, or None for any Gaussian model.
    """
    if not isinstance(d, Mapping):
        hint = "; parse it with json.loads first" if isinstance(d, str | bytes) else ""
        raise TypeError(f"from_dict takes a dictionary, not a {type(d).__name__}{hint}")
    if not isinstance(d.get("format"), str) or d["format"] != _FORMAT:
        raise ValueError(
            f"this dictionary is damaged, or is not from to_dict: its 'format' is not {_FORMAT!r}"
        )
    is_cut = isinstance(d.get("kind"), str) and d["kind"] == CUTPOINT
    refuse_later("dictionary", d.get("version"), CUTPOINT_FORMAT if is_cut else MODEL_FORMAT)
    data = {name: value for name, value in d.items() if name != "checksum"}
    try:
        is_whole = _checksum(data) == d.get("checksum")
    except (TypeError, ValueError) as error:
        raise ValueError(f"this dictionary is damaged: {error}") from None
    if not is_whole:
        raise ValueError(
            "this dictionary is damaged: its contents do not match its checksum, so part of it was "
            "lost, rounded or edited. To change a model, use replace()"
        )
    if is_cut != (kind == CUTPOINT):
        owner = "Cutpoint" if is_cut else "Classes"
        raise ValueError(f"this dictionary holds another kind of result: use {owner}.from_dict")
    state: dict[str, Any] = from_plain(data)
    return state
