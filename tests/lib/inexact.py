"""Floats of any bit layout, for which every text that reads back to the same value is right.

Expected text holds a marker in place of each, and `settle` swaps in the actual text if it fits.
"""
import re
from decimal import Decimal
from fractions import Fraction

from oracle import Number

MARKER = re.compile(rb"<inexact float (\d+)>")
DECIMAL = re.compile(rb"-?\d+(\.\d+)?(e[-+]\d+)?")
PRINTED_WITH_G = ((5, 10), (8, 7))  # the exponent and mantissa bits of float16 and bfloat16
# The exponent bits, mantissa bits and bias of the OCP formats, and the mantissas that make a NaN.
WITHOUT_INFINITY = {(4, 3, 7): [7], (2, 3, 1): [], (3, 2, 3): [], (2, 1, 1): []}
intervals = []


def bits(value, start, count):
    return value >> start & (1 << count) - 1


def float_text(word, fields, bias, implied_bit):
    sign_at, exponent_at, exponent_bits, mantissa_at, mantissa_bits = fields
    sign = -1 if bits(word, sign_at, 1) else 1
    exponent = bits(word, exponent_at, exponent_bits)
    mantissa = bits(word, mantissa_at, mantissa_bits)
    fraction_bits = mantissa_bits if implied_bit else mantissa_bits - 1
    fraction = bits(mantissa, 0, fraction_bits)
    nans = WITHOUT_INFINITY.get((exponent_bits, mantissa_bits, bias)) if implied_bit else None
    if exponent == (1 << exponent_bits) - 1 and (nans is None or mantissa in nans):
        return b"nan" if fraction else b"inf" if sign > 0 else b"-inf"
    if implied_bit and exponent:
        mantissa += 1 << mantissa_bits
    if not mantissa:
        return Number(b"0" if sign > 0 else b"-0")
    step = Fraction(2) ** (max(exponent, 1) - bias - fraction_bits)
    if (exponent_bits, mantissa_bits) in PRINTED_WITH_G or exponent_bits + mantissa_bits < 8:
        return Number(b"%g" % float(sign * mantissa * step))
    step_below = step / 2 if not fraction and exponent > 1 else step
    ends = (mantissa * step - step_below / 2, mantissa * step + step / 2)
    intervals.append(sorted(sign * end for end in ends))
    return Number(b"<inexact float %d>" % (len(intervals) - 1))


def settle(expected, actual):
    first, *rest = MARKER.split(expected)
    settled = bytearray(first)
    for index, literal in zip(rest[::2], rest[1::2]):
        low, high = intervals[int(index)]
        found = DECIMAL.match(actual, len(settled))
        fits = found and low <= Fraction(Decimal(found[0].decode())) <= high
        wanted = Decimal(high.numerator) / Decimal(high.denominator)
        settled += (found[0] if fits else f"<about {wanted}>".encode()) + literal
    return bytes(settled)
