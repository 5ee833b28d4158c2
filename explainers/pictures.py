"""Pictures as arrays of bytes, (height, width, channels): cutting them into regions, filling those, showing them."""

import base64
import io
import math
from typing import Literal

import numpy as np

Segmentation = Literal["slic", "quickshift", "felzenszwalb", "grid"]
LONGEST_CUT = 256  # a larger picture is cut at a lower resolution, since quickshift's cost grows with its area squared


def regions_of(picture: np.ndarray, segmentation: Segmentation, wanted: int) -> np.ndarray:
    """Each pixel's region, numbered from 0. There are about as many as wanted."""
    from skimage.segmentation import felzenszwalb, quickshift, slic

    height, width, _ = picture.shape
    step = math.ceil(max(height, width) / LONGEST_CUT)
    small = np.broadcast_to(picture, (height, width, 3))[::step, ::step].copy()
    rows, columns, _ = small.shape
    side = max(math.sqrt(rows * columns / wanted), 1)  # of a square region
    if segmentation == "slic":
        labels = slic(small, wanted, compactness=20, sigma=side / 32)
    elif segmentation == "quickshift":  # with lime's own settings for 50 regions of a picture of 224 pixels
        labels = quickshift(small, ratio=0.2, kernel_size=min(max(round(side / 8), 1), 8), max_dist=6.3 * side, rng=0)
    elif segmentation == "felzenszwalb":
        labels = felzenszwalb(small, scale=50, sigma=side / 40, min_size=math.ceil(side**2 / 3))
    else:
        down, across = (np.arange(size) * max(round(size / side), 1) // size for size in (rows, columns))
        labels = down[:, None] * columns + across
    numbered = np.unique(labels, return_inverse=True)[1].reshape(rows, columns)
    return numbered.repeat(step, axis=0).repeat(step, axis=1)[:height, :width].astype(np.uint16)


def filling(picture: np.ndarray, regions: np.ndarray, fill: str) -> np.ndarray:
    """The picture with every region switched off: to its "median" colour, each region's "mean", or "#rrggbb"."""
    from PIL import ImageColor

    channels = picture.reshape(-1, picture.shape[2]).T
    if fill == "mean":
        sums = np.stack([np.bincount(regions.ravel(), channel) for channel in channels], axis=1)
        colour = (sums / np.bincount(regions.ravel())[:, None])[regions]
    elif fill == "median":
        colour = np.median(channels, axis=1)
    else:
        colour = np.array(ImageColor.getcolor(fill, "L" if len(channels) == 1 else "RGB"))
    return np.broadcast_to(np.rint(colour), picture.shape).astype(np.uint8)


def outlined(picture: np.ndarray, regions: np.ndarray, side: int) -> np.ndarray:
    """A pale grey copy with white borders between the regions, on which colours show. Its longer side is `side`."""
    rows, columns = (
        np.linspace(0, size, round(side * size / max(regions.shape)), False).astype(int) for size in regions.shape
    )
    grey, owners = (each[rows][:, columns] for each in (picture.mean(axis=2), regions))
    border = (np.diff(owners, axis=0, prepend=owners[:1]) != 0) | (np.diff(owners, prepend=owners[:, :1]) != 0)
    return np.where(border, 255, 100 + grey / 2).astype(np.uint8)[..., None]


def data_url(picture: np.ndarray, side: int) -> str:
    """Encoded anew from its pixels, so that nothing else of an upload reaches a browser. It fits a square of `side`."""
    from PIL import Image

    image = Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture)
    # A small picture is enlarged here, since a browser would blur its pixels.
    times = side // max(image.size)
    if times > 2:
        image = image.resize((image.width * times, image.height * times), Image.Resampling.NEAREST)
    image.thumbnail((side, side))
    kind, stream = "png" if times > 2 else "jpeg", io.BytesIO()
    image.save(stream, kind, quality=88)
    return f"data:image/{kind};base64,{base64.b64encode(stream.getvalue()).decode()}"
