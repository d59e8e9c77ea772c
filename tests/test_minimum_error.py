"""threshold_minimum_error, against the criterion evaluated split by split."""

import re
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import LAYOUTS

from cgbthresh import threshold_minimum_error

pytestmark = pytest.mark.usefixtures("backend")


def brute_force(centres, counts):
    centres, counts = centres[counts > 0].astype(float), counts[counts > 0]

    def cost(side):
        share = counts[side].sum() / counts.sum()
        variance = np.cov(centres[side], aweights=counts[side], ddof=0)
        return share * (np.log(variance) - 2 * np.log(share))

    splits = range(2, len(centres) - 1)
    return centres[min(splits, key=lambda s: cost(slice(s)) + cost(slice(s, None))) - 1]


def picture(shape, seed=0):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(shape) < 0.3, rng.normal(30, 5, shape), rng.normal(80, 12, shape))


def test_kittler_and_illingworths_example():
    levels = np.arange(256)
    counts = sum(np.exp(-0.5 * ((levels - m) / s) ** 2) / s for m, s in ((50, 4), (150, 30)))
    assert threshold_minimum_error(hist=counts) == 64
    assert threshold_minimum_error(hist=(counts, levels - 300)) == 64 - 300
    assert_array_equal(threshold_minimum_error(hist=[counts, counts[::-1]], axis=1), [64, 190])


@pytest.mark.parametrize("code", ["u1", "i1", "i2", "u4", "i8"])
def test_integer_images(code):
    image = (picture((50, 61)) - 60 * code.startswith("i")).astype(code)
    expected = brute_force(*np.unique(image, return_counts=True))
    for layout in LAYOUTS.values():
        assert threshold_minimum_error(layout(image)) == expected


@pytest.mark.parametrize("nbins", [16, 256])
@pytest.mark.parametrize("seed", range(4))
def test_float_images_in_decibels(nbins, seed):
    image = (picture((600, 500) if seed == 0 else (40, 50), seed) / 3 - 60).round(1)
    counts, edges = np.histogram(image, nbins)
    expected = brute_force((edges[1:] + edges[:-1]) / 2, counts)
    assert threshold_minimum_error(image, nbins) == pytest.approx(expected, 1e-14)


def test_a_series_is_indexed_by_centre():
    pixels = pytest.importorskip("pandas").Series(picture(2000).round())
    assert threshold_minimum_error(hist=pixels.value_counts()) == brute_force(
        *np.unique(pixels, return_counts=True)
    )


def test_a_real_image():
    image = pytest.importorskip("skimage.data").coins()
    assert threshold_minimum_error(image) == brute_force(*np.unique(image, return_counts=True))


@pytest.mark.parametrize("code", ["u1", "i4", "f4"])
def test_tiles_and_masks(code):
    tiles = np.ma.masked_greater(picture((3, 20, 4, 25)).astype(code), 100)
    expected = [
        [threshold_minimum_error(tiles[i, :, j].compressed()) for j in range(4)] for i in range(3)
    ]
    assert_array_equal(threshold_minimum_error(tiles, axis=(1, 3)), expected)


def test_a_huge_range_allocates_nothing_by_it():
    image = (picture(300) * 1e12).astype(np.int64)
    tracemalloc.start()
    found = threshold_minimum_error(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found, peak < 1e6) == (brute_force(*np.unique(image, return_counts=True)), True)
    floats = picture(300) - 60
    assert threshold_minimum_error(floats * 2.0**1018) == pytest.approx(
        threshold_minimum_error(floats) * 2.0**1018
    )


def test_few_levels_and_bad_tiles():
    assert threshold_minimum_error([True, False, True]) == 0
    assert threshold_minimum_error([3, 3, 4, 200]) == 4
    tiles = [[5, 5, 5], [np.nan, np.inf, np.nan], [0, 256, np.inf]]
    assert_array_equal(threshold_minimum_error(tiles, axis=1, invalid="nan"), [np.nan, np.nan, 0.5])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either image or hist"),
        ({"image": [1, 2], "hist": [1, 2]}, "either image or hist"),
        ({"image": [[1, 2], [3, 3]], "axis": 1}, "image[1, :]: it has no spread"),
        ({"image": []}, "no samples"),
        ({"image": [0.5, 2], "nbins": 10**9}, "nbins is 1000000000 and must be from 2 to 1048576"),
        ({"hist": np.histogram([1, 2, 3])}, "bin edges"),
        ({"hist": [4, -1, 3]}, "counts[1] is -1"),
        ({"hist": np.ones((3, 9))}, "axis must say"),
        ({"hist": np.unique([1, 1, 1, 2, 7, 7, 9], return_counts=True)}, "reverse the pair"),
        ({"hist": np.histogram([1, 2, 3])[::-1]}, "reverse the pair"),
        ({"hist": [4, 1, 0, 3, 5], "nbins": 3}, "nbins is only for an image of floats"),
        ({"image": [1, 2, 700, 900], "nbins": 64}, "nbins is only for an image of floats"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        threshold_minimum_error(**arguments)


def test_a_histogram_is_no_image():
    with pytest.raises(TypeError, match=re.escape("hist=(counts, centres)")):
        threshold_minimum_error(np.unique([1, 1, 2, 7, 7, 9], return_counts=True))


def test_counts_and_centres_are_paired_by_label():
    pd = pytest.importorskip("pandas")
    centres, counts = np.unique(picture(2000).round(), return_counts=True)
    hist = pd.Series(counts).sort_values(), pd.Series(centres)
    assert threshold_minimum_error(hist=hist) == brute_force(centres, counts)


def marginal_images():
    rng = np.random.default_rng(0)
    plain = rng.normal(100, 10, (200, 200)).round().astype(np.uint8)
    border, hot = picture((200, 200)).clip(1).astype(np.uint8), plain.copy()
    border[:100], hot[0, :3] = 0, [250, 253, 255]
    return {"border": border, "ceiling": 255 - border, "hot pixels": hot, "one class": plain}


@pytest.mark.parametrize("case", marginal_images())
def test_a_marginal_cut_keeps_its_value_and_warns_once(case):
    image = marginal_images()[case]
    for given in ({"image": image}, {"hist": np.bincount(image.ravel())}):
        with pytest.warns(UserWarning, match="only sets apart an end value") as caught:
            found = threshold_minimum_error(**given)
        assert (found, len(caught)) == (brute_force(*np.unique(image, return_counts=True)), 1)


@pytest.mark.parametrize("hot", [6e4, -1e30])
def test_a_hot_pixel_warns_although_it_leaves_floats_few_bins(hot):
    with pytest.warns(UserWarning, match="under 0.1% of the pixels"):
        threshold_minimum_error([*picture(5000), hot])


@pytest.mark.parametrize("chunks", [None, (1, 200, 200), (2, 70, 200)])
def test_the_warning_counts_the_tiles(chunks):
    tiles = np.array([picture((200, 200)), *marginal_images().values()], np.uint8)
    tiles = pytest.importorskip("dask.array").from_array(tiles, chunks) if chunks else tiles
    with pytest.warns(UserWarning, match=r"image\[1, :, :\] has .* 4 of 5 problems") as caught:
        threshold_minimum_error(tiles, axis=(1, 2))
    assert len(caught) == 1
