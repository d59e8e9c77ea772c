"""Print include/cgbthresh/coefficients.h: the polynomials of elementary.h. Needs mpmath."""

from collections.abc import Callable
from typing import Any

from mpmath import mp

TAIL_CENTRE = 5


def atanh_remainder(square: Any) -> Any:
    """P in atanh(s) = s + s^3 P(s^2)."""
    s = mp.sqrt(square)
    return (mp.atanh(s) - s) / s**3


def exp_remainder(r: Any) -> Any:
    """P in exp(r) = 1 + r + r^2 P(r)."""
    return mp.hyp1f1(1, 3, r) / 2


def scaled_tail(t: Any) -> Any:
    """P in Q(z) = exp(-z^2 / 2) P(t) / (z + c), where t = (z - c) / (z + c)."""
    z = TAIL_CENTRE * (1 + t) / (1 - t)
    return mp.ncdf(-z) * mp.exp(z * z / 2) * (z + TAIL_CENTRE)


def minimax(
    function: Callable[[Any], Any], low: float, high: float, terms: int, power: int
) -> tuple[list[Any], Any]:
    """Coefficients, constant first, that minimise the largest |x|^power * error (Remez)."""
    size = 40 * terms
    grid = [low + (high - low) * mp.sin(mp.pi * (i + 0.5) / size / 2) ** 2 for i in range(size)]
    values = [function(x) for x in grid]
    reference = [(size - 1) * (i + 1) // (terms + 1) for i in range(terms + 1)]
    for _ in range(12):
        rows = [
            [grid[i] ** p for p in range(terms)] + [(-1) ** n / abs(grid[i]) ** power]
            for n, i in enumerate(reference)
        ]
        *coefficients, _level = mp.lu_solve(mp.matrix(rows), [values[i] for i in reference])
        errors = [
            (value - mp.fsum(c * x**p for p, c in enumerate(coefficients))) * abs(x) ** power
            for x, value in zip(grid, values, strict=True)
        ]
        reference = [0]
        for i, error in enumerate(errors):
            if error * errors[reference[-1]] < 0:
                reference.append(i)
            elif abs(error) > abs(errors[reference[-1]]):
                reference[-1] = i
    return coefficients, max(map(abs, errors))


def header() -> str:
    polynomials = [
        ("atanh_f64", atanh_remainder, 0, 0.0401, 7, 1),
        ("atanh_f32", atanh_remainder, 0, 0.0401, 3, 1),
        ("exp_f64", exp_remainder, -0.347, 0.347, 10, 0),
        ("exp_f32", exp_remainder, -0.347, 0.347, 5, 0),
        ("tail_f64", scaled_tail, -1, 0.778, 22, 0),
        ("tail_f32", scaled_tail, -1, 0.5, 10, 0),
    ]
    lines = [
        "/* Written by src/generate_coefficients.py. The constant term comes first. */",
        "#ifndef CGB_COEFFICIENTS_H",
        "#define CGB_COEFFICIENTS_H",
        "",
        f"#define CGB_TAIL_CENTRE {TAIL_CENTRE}.0",
    ]
    for name, *problem in polynomials:
        with mp.workdps(60):
            coefficients, error = minimax(*problem)  # type: ignore[arg-type]
        lines += ["", f"/* Approximation error {float(error):.1e} */"]
        lines += [f"static const double cgb_{name}[] = {{"]
        lines += [f"    {float(c)!r}," for c in coefficients] + ["};"]
    return "\n".join([*lines, "", "#endif", ""])


if __name__ == "__main__":
    print(header(), end="")
