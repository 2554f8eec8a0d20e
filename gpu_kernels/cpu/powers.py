"""Powers of float32 vectors, which LLVM would hand to the C library one lane at a time."""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from mastaba.gpu_kernels.cpu.vectors import as_floats, reinterpreted, splat

_MANTISSA_BITS = 23
_ROOT_OF_HALF = int(np.float32(0.5**0.5).view(np.int32))
_ROUNDER = 1.5 * 2**_MANTISSA_BITS  # a sum with this has the nearest whole number in its low bits

# Series, from the highest term: log2((1 + s) / (1 - s)) / s in s^2, and 2^f in f.
_LOG_TERMS = tuple(2 / math.log(2) / n for n in (9, 7, 5, 3, 1))
_EXP_TERMS = tuple(math.log(2) ** n / math.factorial(n) for n in range(6, -1, -1))


@register_jitable(inline="always")
def power(base: Any, exponent: float) -> Any:
    """For bases and results that are normal positive numbers; other lanes come out as anything."""
    bits = reinterpreted(base)
    octaves = (bits - _ROOT_OF_HALF) >> _MANTISSA_BITS
    near_one = reinterpreted(bits - (octaves << _MANTISSA_BITS))
    s = (near_one - 1) / (near_one + 1)
    logarithm = (as_floats(octaves) + s * _polynomial(s * s, _LOG_TERMS)) * exponent
    rounded = logarithm + _ROUNDER
    rest = _polynomial(logarithm - (rounded - _ROUNDER), _EXP_TERMS)
    return reinterpreted(reinterpreted(rest) + (reinterpreted(rounded) << _MANTISSA_BITS))


@register_jitable(inline="always")
def _polynomial(x: Any, terms: tuple[float, ...]) -> Any:
    value = splat(terms[0], x)
    for term in terms[1:]:
        value = value * x + term
    return value
