"""Both tiles, whatever this processor has. Each runs in a process and with a cache of its own."""

import os
import pickle
import platform
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stretchnet.common import PACKAGE
from stretchnet.network import layers

# LLVM splits a vector that is too wide for the processor, so any can run the wide tile.
FORCED = """
import pickle, sys
import numba, numpy as np
from stretchnet.backends.cpu import simd
simd.AVX512 = simd.CACHE_BOUND = sys.argv[1] == "64"
from stretchnet.backends.cpu.connections import ConnectionConvolution
from stretchnet.backends.cpu.convolution import DirectConvolution
from stretchnet.backends.cpu.patch_products import TILE_WIDTH, product
from stretchnet.backends.cpu.spectral import SpectralConvolution
from stretchnet.backends.cpu import winograd
winograd.BAND_VALUES = 1
assert TILE_WIDTH == int(sys.argv[1])

@numba.njit
def multiply(values, outer, inner, matrix, out):
    product(values, outer, inner, matrix, out, values)

products, convolutions = pickle.load(sys.stdin.buffer)
outs, maps, spectral = [], [], []
for values, outer, inner, matrix in products:
    outs.append(np.full((len(outer) + 1, matrix.shape[1]), np.nan, np.float32))
    multiply(values, outer, inner, matrix, outs[-1][:-1])
for images, bank in convolutions:
    maps.append(DirectConvolution(bank, images.shape[1:])(images.transpose(1, 2, 0, 3)))
    out = SpectralConvolution(bank, images.shape[1:])(inputs := images.transpose(1, 2, 0, 3))
    trained = ConnectionConvolution(bank, images.shape[1:])
    spectral.append((images, bank, out, trained(inputs), *trained.adjoint(inputs, out)))
pickle.dump((outs, maps, spectral), sys.stdout.buffer)
"""
# This only compiles: the processor may be unable to run the result.
ASSEMBLY = """
import numba
from stretchnet.backends.cpu import loops
from stretchnet.backends.cpu import patch_products
signature = (numba.float32[::1],)
loops._tanh.compile(signature)
print(patch_products.TILE_WIDTH, loops._tanh.inspect_asm(signature))
"""


def run(script, cache, *arguments, stdin=None, **variables):
    own = {"PYTHONPATH": str(PACKAGE.parent), "NUMBA_CACHE_DIR": str(cache), **variables}
    command = [sys.executable, "-c", script, *arguments]
    done = subprocess.run(command, input=stdin, env=os.environ | own, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@pytest.fixture(scope="module", params=["16", "64"])
def cases(request, tmp_path_factory):
    """Products and convolutions, each with its result."""
    rng, products, convolutions = np.random.default_rng(0), [], []
    for columns in (16, 32, 48, 64, 112, 128):
        for rows, taps in [(1, 3), (5, 1), (6, 0), (6, 9), (13, 28)]:
            # Small whole numbers, whose sums are exact in any order.
            values, matrix = (rng.integers(-9, 10, n).astype("f") for n in (99, (taps, columns)))
            outer, inner = (rng.integers(50, size=n).astype(np.uintp) for n in (rows, taps))
            products.append((values, outer, inner, matrix))
        images = rng.standard_normal((4, 17, 41, 2), np.float32)
        images[:, :6] = images[:, :, :7] = images[:, :, -5:] = 0
        convolutions.append((images, rng.standard_normal((4, 4, 2, columns), np.float32)))
    given, cache = pickle.dumps((products, convolutions)), tmp_path_factory.mktemp("cache")
    outs, maps, spectral = pickle.loads(run(FORCED, cache, request.param, stdin=given))
    return (
        list(zip(products, outs, strict=True)),
        list(zip(convolutions, maps, strict=True)),
        spectral,
    )


def test_a_product_is_a_plain_loop_and_writes_no_further(cases):
    for (values, outer, inner, matrix), out in cases[0]:
        expected = np.zeros_like(out)
        for i, k in np.ndindex(len(outer), len(inner)):
            expected[i] += values[outer[i] + inner[k]] * matrix[k]
        expected[-1] = np.nan
        assert_array_equal(out, expected)


def test_a_convolution_is_the_plain_one(cases):
    for (images, bank), maps in cases[1]:
        assert_allclose(maps.transpose(2, 0, 1, 3), layers.convolve(images, bank), atol=1e-4)


def test_a_spectral_convolution_and_its_adjoint_are_the_plain_ones(cases):
    for images, bank, *ours in cases[2]:
        out = layers.convolve(images, bank)
        d_images, d_bank = layers.convolve_adjoint(images, bank, out)
        plain = *2 * [out.transpose(1, 2, 0, 3)], d_images.transpose(1, 2, 0, 3), d_bank
        for array, expected in zip(ours, plain, strict=True):
            assert_allclose(array, expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.skipif(platform.machine() != "x86_64", reason="compiles for a Xeon")
@pytest.mark.parametrize(("sign", "width", "register"), [("+", "64", "zmm"), ("-", "16", "ymm")])
def test_the_targets_features_choose_the_tile_and_the_registers(tmp_path, sign, width, register):
    target = {"NUMBA_CPU_NAME": "skylake-avx512", "NUMBA_CPU_FEATURES": f"+avx2,{sign}avx512f"}
    found, assembly = run(ASSEMBLY, tmp_path, **target).decode().split(maxsplit=1)
    assert found == width
    assert any("vdivps" in line and register in line for line in assembly.splitlines())
