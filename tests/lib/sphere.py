"""Places on a sphere by brute force. All angles are in degrees."""
import numpy as np


def distances(latitudes, longitudes, latitude, longitude):
    """The haversine of the angle to each place, which rises with it. A missing place is at inf."""
    north, east = (np.radians(np.ma.filled(np.ma.asarray(each, float), np.nan))
                   for each in (latitudes, longitudes))
    to_north, to_east = np.radians([latitude, longitude])
    return np.nan_to_num(np.sin((north - to_north) / 2) ** 2 + np.cos(north) * np.cos(to_north)
                         * np.sin((east - to_east) / 2) ** 2, nan=np.inf)


def is_between(longitudes, west, east):
    """Rounding keeps a place that lies on an end, whichever turn of the circle names it."""
    return np.round(np.round(longitudes - west, 9) % 360, 9) <= round((east - west) % 360, 9)
