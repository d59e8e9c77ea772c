"""Seeded problems, and the awkward ways in which an array can hold them."""

import numpy as np


def ordinary(shape, dtype="float64", seed=0):
    """mu1, sigma1, mu2, sigma2, prior1, prior2."""
    rng = np.random.default_rng(seed)
    means = rng.normal(0, 3, (2, *np.atleast_1d(shape)))
    spreads = rng.lognormal(0, 0.6, (4, *means.shape[1:]))
    return [a.astype(dtype) for a in (means[0], spreads[0], means[1], *spreads[1:])]


def any_magnitude(rng, n, dtype):
    """Positive numbers spread evenly over the exponents, subnormals included."""
    bits = np.dtype(dtype).itemsize * 8
    largest = int(np.finfo(dtype).max.view(f"uint{bits}"))
    return rng.integers(1, largest, n, f"uint{bits}", endpoint=True).view(dtype)


def hard_families(n, dtype, seed=0):
    """Name -> arguments, for each way in which the textbook formula fails."""
    rng, limits = np.random.default_rng(seed), np.finfo(dtype)
    mu1, sigma1, mu2, sigma2, prior1, prior2 = base = ordinary(n, dtype, seed)
    close = sigma1 * (1 + limits.eps * np.round(10 ** rng.uniform(0, 5, n)))

    def wild():
        return any_magnitude(rng, n, dtype)

    def signed(sizes):
        return sizes * rng.choice([-1, 1], n)

    def up_to(top):
        return float(top) * rng.uniform(0.01, 1, n)

    unit = np.clip(wild(), limits.smallest_normal, limits.max / 64)
    top, bottom = limits.max, limits.smallest_subnormal * 1000
    families = {
        "ordinary": base,
        "no priors": base[:4],
        "equal sigmas": (mu1, sigma1, mu2, sigma1, prior1, prior2),
        "close sigmas": (mu1, sigma1, mu2, close, prior1, prior2),
        "equal means": (mu1, sigma1, mu1, sigma2),
        "twins": (0 * mu1, sigma1, 0 * mu1, close),
        "offset": (mu1 + 1e4, sigma1, mu2 + 1e4, sigma2, prior1, prior2),
        "any unit": [v * unit for v in base[:4]] + base[4:],
        "any weights": (*base[:4], wild(), wild()),
        "any distance": (0 * mu1, sigma1, signed(wild()), sigma1, prior1, prior2),
        "any distance, two sigmas": (0 * mu1, sigma1, signed(wild()), sigma2, prior1, prior2),
        "near the largest": (signed(up_to(top)), up_to(top), signed(up_to(top)), up_to(top)),
        "subnormal": (signed(up_to(bottom)), up_to(bottom), signed(up_to(bottom)), up_to(bottom)),
        "anything": (signed(wild()), wild(), signed(wild()), wild(), wild(), wild()),
    }
    return {name: [np.asarray(a, dtype) for a in args] for name, args in families.items()}


def unaligned(array):
    storage = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    storage[...] = array
    return storage


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def padded(array):
    """Rows with gaps between them, so that no two axes merge."""
    return np.pad(array, 1)[(slice(1, -1),) * array.ndim]


# Each returns an equal array in new memory.
LAYOUTS = {
    "plain": np.copy,
    "fortran": lambda a: a.copy(order="F"),
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "padded": padded,
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "unaligned": unaligned,
    "read-only": read_only,
    "masked": lambda a: np.ma.array(a, mask=np.zeros(a.shape, bool), copy=True),
}


def assert_same_bits(actual, expected):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype.char) == (expected.shape, expected.dtype.char)
    assert actual.astype(expected.dtype).tobytes() == expected.tobytes()


def kinds_of_samples(n, seed):
    """Data that take the fits down their different paths, and onto each of their scales."""
    rng = np.random.default_rng(seed)
    upper, noise = rng.random(n) < 0.3, rng.normal(size=n)
    gaussian = noise + 6 * upper
    return {
        "gaussian": gaussian,
        "one class": noise,
        "lognormal": np.exp(gaussian / 2),
        "squares": (gaussian + 5) ** 2,
        "fluorescence": np.sinh(gaussian),
        "counts": rng.poisson(np.where(upper, 60, 2)),
        "floor": np.maximum(gaussian, 0),
        "gaps": np.where(rng.random(n) < 0.2, rng.choice([np.nan, np.inf], n), gaussian),
        "bilevel": upper,
        "constant": np.full(n, 2.5),
        "missing": np.full(n, np.nan),
    }
