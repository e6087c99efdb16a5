"""What a number means as a time, in exact arithmetic."""
import datetime
import math
from fractions import Fraction

import numpy as np

MICROSECOND = datetime.timedelta(microseconds=1)
ROUND_SECONDS = (*(3600 * hours for hours in (24, 12, 6, 3, 1)),
                 *(unit * count for unit in (60, 1) for count in (30, 15, 10, 5, 1)))
ROUND_MICROSECONDS = (*(10**6 * seconds for seconds in ROUND_SECONDS),
                      *(10**power for power in range(5, -1, -1)))


def rounds_to(number, stored):
    distance = abs(number - Fraction(float(stored)))
    neighbours = np.nextafter(stored, np.array([-np.inf, np.inf], stored.dtype))
    other = min(abs(number - Fraction(float(neighbour))) for neighbour in neighbours)
    is_even = int(stored.view(f"u{stored.itemsize}")) % 2 == 0
    return distance < other or distance == other and is_even


def time_of_number(stored, units, calendar):
    """The roundest time that rounds to a float. Where there is none, it is that of cftime."""
    import cftime
    if stored.dtype.kind != "f":
        return cftime.num2date(stored, units, calendar)
    epoch = cftime.num2date(0, units, calendar)
    unit = (cftime.num2date(1, units, calendar) - epoch) // MICROSECOND
    start = (epoch - epoch.replace(hour=0, minute=0, second=0, microsecond=0)) // MICROSECOND
    exact = start + Fraction(float(stored)) * unit
    for step in ROUND_MICROSECONDS:
        around = math.floor(exact / step) * step, math.ceil(exact / step) * step
        for time in sorted(around, key=lambda time: abs(time - round(exact))):
            if rounds_to(Fraction(time - start, unit), stored):
                return epoch + (time - start) * MICROSECOND
    return cftime.num2date(stored, units, calendar)
