"""figures.py WHAT SOURCE: checks the pictures of the mount that is the working directory."""
import base64
import io
import re
import sys
import xml.etree.ElementTree

import h5py
import numpy as np
from PIL import Image


def elements(name, tag):
    return list(xml.etree.ElementTree.parse(name).iter("{http://www.w3.org/2000/svg}" + tag))


def texts(name):
    return [element.text for element in elements(name, "text")]


def image_in(name):
    link = elements(name, "image")[0].get("{http://www.w3.org/1999/xlink}href")
    return Image.open(io.BytesIO(base64.b64decode(link.split(",")[1])))


def scale_of(image):
    return list(map(float, re.search(r"from (\S+) to (\S+)\.", image.text["Comment"]).groups()))


def cut_ends(name):
    return sum(path.get("class") == "cut" for path in elements(name, "path"))


def maps(file):
    north_up = file["map"][...][::-1]
    for name in "map", "turned", "map@::-1":
        shades = np.array(Image.open(f"{name}.png"))
        assert np.array_equal(shades, np.rint(north_up / north_up.max() * 254)), name
    assert Image.open("map@T.png").size == (9, 36)
    shades = np.array(image_in("map.svg"))
    assert shades.shape == north_up.shape and shades[0, 0] > shades[-1, 0]
    assert {"map", "lat (degrees_north)", "lon (degrees_east)", "map (</text><K>)"} <= set(
        texts("map.svg"))
    # The tick of a coordinate stands in the middle of its cell.
    area = {key: float(elements("map.svg", "image")[0].get(key)) for key in ("y", "height")}
    equator = next(text for text in elements("map.svg", "text") if text.text == "0")
    assert abs(float(equator.get("y")) - 4 - area["y"] - area["height"] / 2) < 0.1
    assert {"map@lon=-40..40", "340", "20"} <= set(texts("map@lon=-40..40.svg"))
    assert {"2012", "2014", "2020"} <= set(texts("series@interpreted.svg"))
    assert {"2011-03", "2011-05"} <= set(texts("series@time=2011.svg"))
    assert "lat = 20" in texts("map@lat=21.svg")


def frames(file):
    frame = file["frame"][...]
    expected = np.percentile(frame[frame != 65535], [2, 98])
    assert np.allclose(scale_of(image_in("frame.svg")), expected)
    assert cut_ends("frame.svg") == 2 and cut_ends("frame@range=0..100.svg") == 1
    assert np.array_equal(np.array(image_in("frame.svg").convert("RGBA"))[..., 3] == 0,
                          frame == 65535)
    assert scale_of(Image.open("frame.png"))[1] == 60000
    assert scale_of(Image.open("frame@range=10..90.png")) == [10, 90]
    assert scale_of(image_in("few.svg")) == [0, 3]
    for name in "frame", "bytes":
        assert np.array_equal(np.array(Image.open(f"{name}@gray.png")), file[name][...]), name


def lines(file):
    name = "scan/counts@interpreted.svg"
    bars, = (path.get("d") for path in elements(name, "path") if path.get("class") == "errors")
    lengths = [float(low) - float(high) for high, low in re.findall(r"M\S+ ([\d.]+).*?V([\d.]+)",
                                                                    bars)]
    assert np.allclose(np.divide(lengths, lengths[0]), file["scan/counts_errors"], rtol=0.01)
    assert len(elements("log/.table.svg", "clipPath")) == 3
    assert {"a_time (s)", "p (hPa)", "value (K)", "t1", "t2", "wind (m/s)"} <= set(
        texts("log/.table.svg"))


{"maps": maps, "frames": frames, "lines": lines}[sys.argv[1]](h5py.File(sys.argv[2]))
