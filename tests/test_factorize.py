"""Labels as codes, and samples in the order of their groups, against NumPy's own sorts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import _backend, fit
from cgbthresh._fallback import groups
from cgbthresh._inputs.factorize import factorize

pytestmark = pytest.mark.usefixtures("backend")

FROM_NUMBERS = {
    "bytes": lambda k: k.astype(np.int8),
    "booleans of any byte": lambda k: k.astype(np.uint8).view(bool),
    "swapped": lambda k: k.astype(">i2"),
    "far apart": lambda k: (k - 3) << 44,
    "unsigned": lambda k: ~k.astype(np.uint64),
    "float32": lambda k: (k / 8).astype(np.float32),
    "both zeros and NaN": lambda k: np.r_[0.0, -0.0, np.nan, -np.nan, np.inf, 1:9999][k],
    "long double": lambda k: (k / 8).astype(np.longdouble),
    "three letters": lambda k: k.astype("S3"),
    "text that differs last": lambda k: np.char.add("a long name of a plate, ", k.astype(str)),
}


@pytest.mark.parametrize("n_labels", [1, 2, 3, 9, 5000])
@pytest.mark.parametrize("kind", FROM_NUMBERS)
def test_labels_are_sorted_counted_and_numbered(kind, n_labels, monkeypatch):
    monkeypatch.setattr(groups, "_AT_ONCE", 3000)
    rng = np.random.default_rng(n_labels)
    numbers = rng.integers(0, n_labels, (70, 200))
    numbers[:30] %= 2  # a third label comes late
    values = FROM_NUMBERS[kind](numbers)[:, ::2]
    for mask in False, rng.random(values.shape) < 0.2:
        labels, counts, codes = factorize("by", np.ma.array(values, mask=mask))
        is_present = (values == values) & np.logical_not(mask)
        present = values[is_present] != 0 if values.dtype == bool else values[is_present]
        expected = np.unique(present, return_inverse=True, return_counts=True)
        assert_array_equal(labels, expected[0])
        assert_array_equal(codes[is_present], expected[1])
        assert_array_equal(counts, expected[2])
        assert (codes[~is_present] == -1).all()


def test_a_continuous_y_is_refused_before_it_is_all_read():
    x = np.arange(400_000) / 7
    with pytest.raises(ValueError, match="y has over 65536 distinct values in 400000 samples"):
        fit(x, x)


def test_samples_keep_their_order_within_a_group(monkeypatch):
    monkeypatch.setattr(groups, "_AT_ONCE", 3000)
    codes = np.random.default_rng(0).integers(-1, 300, 10_000).astype(np.int32)
    offsets = np.bincount(codes + 1, minlength=303).cumsum() - np.sum(codes < 0)
    order = _backend.active.order_by_code(codes, offsets.astype(np.intp))
    assert_array_equal(order, codes.argsort(kind="stable")[np.sum(codes < 0) :])


@pytest.mark.parametrize("columns", [(), (3,)])
@pytest.mark.filterwarnings("ignore:.*not Gaussian")
def test_groups_in_several_blocks_and_with_wide_keys(columns, monkeypatch):
    monkeypatch.setattr("cgbthresh._batches.memory.BLOCK_ELEMENTS", 1000)
    rng = np.random.default_rng(0)
    group, y = rng.permutation(np.c_[np.arange(1200) % 30, np.arange(1200) // 600]).T
    x = rng.normal(3 * y, 1, (*columns, len(y))).T
    x[group == 7] = x[group == 7].round()  # which alone needs a sort, and a second fit
    model = fit(x, y, by=group * 10**15)
    for g in range(30):
        alone = fit(x[group == g], y[group == g])
        for name in "mu", "sigma", "separation", "threshold":
            assert_allclose(getattr(model[g * 10**15], name), getattr(alone, name), 1e-10)


def test_the_padding_of_long_doubles_makes_no_labels():
    y = np.arange(200_000) % 2
    memory = np.random.default_rng(0).bytes(len(y) * np.dtype(np.longdouble).itemsize)
    labels = np.frombuffer(memory, np.longdouble).copy()
    labels[:] = y
    assert factorize("y", labels).counts.tolist() == [100_000] * 2
