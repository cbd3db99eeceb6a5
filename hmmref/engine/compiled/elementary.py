"""exp and log of a whole ``Vector``. The system's would take the lanes one by one."""

# mypy: allow-untyped-defs, allow-untyped-calls

import math

from hmmref.engine.compiled.vectors import as_exponent, exponent, full, where_greater

EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13, -1, -1))
LOG_SERIES = tuple(2 / n for n in range(23, 0, -2))
ROUNDER = 2.0**52 + 1023  # adding it rounds to a whole number, and biases that as an exponent
LOG_2 = 0.6931471803691238, 1.9082149292705877e-10  # in two parts: k times the first is exact


def exp(x):
    """2ᵏ exp(x − k log 2); 0 for NaN."""
    rounded = x * (1 / math.log(2)) + ROUNDER
    k = rounded - ROUNDER
    series = _series(x - k * LOG_2[0] - k * LOG_2[1], EXP_SERIES)
    return where_greater(x, -708.0, series * as_exponent(rounded), 0.0)


def log(x):
    """k log 2 + 2 artanh((x − 2ᵏ) / (x + 2ᵏ)), with the 2ᵏ that is nearest to x."""
    rounded = exponent(x * math.sqrt(2))
    z = (x - as_exponent(rounded)) / (x + as_exponent(rounded))
    return (rounded - ROUNDER) * math.log(2) + z * _series(z * z, LOG_SERIES)


def _series(x, coefficients):
    """Horner's rule on the odd and the even powers apart, so that neither waits for the other."""
    odd, even = full(x, coefficients[0]), full(x, coefficients[1])
    for n in range(2, len(coefficients), 2):
        odd, even = odd * (x * x) + coefficients[n], even * (x * x) + coefficients[n + 1]
    return odd * x + even
