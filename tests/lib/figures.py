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


def ticks(name, is_across):
    """The place of each tick of an axis, by its text."""
    marks = [text for text in elements(name, "text") if re.fullmatch(r"[-\d.]+", text.text or "")]
    return {text.text: float(text.get("x")) if is_across else float(text.get("y")) - 4
            for text in marks if text.get("text-anchor") == ("middle" if is_across else "end")}


def drawn(name):
    return [path for group in elements(name, "g") for path in group]


def values_at(name, places, is_across):
    """Reads places off an axis, as a person would."""
    marks = ticks(name, is_across)
    return np.polyval(np.polyfit(list(marks.values()), list(map(float, marks)), 1), places)


def points_in(name):
    marks = "".join(path.get("d") for path in drawn(name))
    x, y = np.array(re.findall(r"[ML]([\d.]+) ([\d.]+)", marks), float).T
    return np.c_[values_at(name, x, True), values_at(name, y, False)]


def has_lines(name):
    return any("L" in path.get("d") for path in drawn(name))


def sections(file):
    for axis in "plev", "lev", "depth", "z", "height", "y":
        for name in f"by_{axis}", f"turned_{axis}", f"by_{axis}@::-1":
            for image in Image.open(f"{name}.png"), image_in(f"{name}.svg"):
                shades = np.array(image).astype(int)
                assert shades.shape == (len(file[axis]), 40), name
                assert (np.diff(shades[:, 20]) < 0).all(), name
        assert Image.open(f"by_{axis}@T.png").size == (len(file[axis]), 40)
    for name, axis in (("ta@0@mean=lon.svg", "plev"), ("thetao.svg", "depth"),
                       ("casts.svg", "depth")):
        top, height = (float(elements(name, "image")[0].get(key)) for key in ("y", "height"))
        marks, levels = ticks(name, False), np.sort(file[axis])
        gaps = np.diff([top, *marks.values(), top + height])
        assert gaps.min() > 0 and gaps[1:-1].min() > 20 and gaps.max() < height / 5, name
        middles = top + (np.arange(len(levels)) + 0.5) * height / len(levels)
        assert np.allclose(np.interp(list(map(float, marks)), levels, middles),
                           list(marks.values()), atol=0.11), name
    assert set(map(float, ticks("ta@0@mean=lon.svg", False))) <= set(file["plev"])
    assert {text[:4] for text in ticks("casts.svg", True)} == {"2020", "2022"}
    assert len({stop.get("stop-color") for stop in elements("dry.svg", "stop")}) == 1
    for name, axis, sign in ("by_plev", "plev", 1), ("by_lev", "lev", 1), ("by_z", "z", -1):
        profile = f"{name}@x=0.svg"
        assert np.allclose(points_in(profile), np.c_[file[name][:, 0], file[axis]], atol=1.5)
        assert sign * np.diff(values_at(profile, [0, 1], False)) > 0 and has_lines(profile), name


def embedding(file):
    umap = file["obsm/X_umap"][...]
    for name in "obsm/X_umap.svg", "obsm/X_umap@interpreted.svg":
        dots = points_in(name)
        assert not has_lines(name) and len(dots) < len(umap) / 2
        # Every dot is at a cell, and every cell has a dot, also the one that lies far out.
        for some, others in (dots[::97], umap), (umap[31234 % 499::499], dots):
            assert max(np.abs(others - point).max(1).min() for point in some) < 0.05
    spreads = [np.array(re.findall(r"M(\d+) (\d+)", path.get("d")), float) for path in drawn(name)]
    apart = [np.hypot(values_at(name, x, True)[:, None] - [-8, 0, 7, 2, -5],
                      values_at(name, y, False)[:, None] - [3, 9, 4, -5, -4]).min(1).mean()
             for x, y in (spread.T for spread in spreads[:4])]
    assert (np.diff(apart) < 0).all(), "darker dots lie nearer to the centres"


def points(file):
    for name in "loop", "falling":
        assert np.allclose(points_in(f"{name}.svg"), file[name][...][[0, 1, 2, 4]], atol=0.01)
    assert has_lines("falling.svg") and not has_lines("loop.svg")
    # It turns back only between two of the runs that it is read in.
    assert has_lines("twice@:1600.svg") and not has_lines("twice.svg")


def bars(file):
    def read(name):
        left, top, right = np.array(
            re.findall(r"M(\S+) \d+V([\d.]+)H([\d.]+)", drawn(name)[0].get("d")), float).T
        return values_at(name, left, True), values_at(name, right, True), top

    counts, edges = np.histogram(file["mass"], 40)
    for name in "mass@hist=40@log.svg", "mass@hist=40.svg":
        low, high, top = read(name)
        assert np.allclose([low, high], [edges[:-1][counts > 0], edges[1:][counts > 0]], atol=0.02)
        assert {"mass (GeV)", "count"} <= set(texts(name))
    assert np.allclose(values_at(name, top, False), counts[counts > 0], atol=6)
    assert top.max() <= ticks(name, False)["0"] - 2
    name = "mass@hist=100000.svg"
    low, high, top = read(name)
    assert len(top) <= 1600 and abs(high[-1] - 140) < 0.02
    assert round(values_at(name, top.min(), False)) == np.histogram(file["mass"], 100000)[0].max()
    assert all(text.isdigit() for text in ticks(name, False))


CHECKS = maps, frames, lines, sections, embedding, points, bars
{check.__name__: check for check in CHECKS}[sys.argv[1]](h5py.File(sys.argv[2]))
