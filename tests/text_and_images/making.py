"""Models whose deciding word or region is known, and zips of pictures."""

import io
import zipfile

import numpy as np
import pandas as pd
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from models.host.onnx_model import Onnx
from tests.hosting import LocalHost
from tests.studies import PackingStudy
from workspace.images.opening import open_images
from workspace.tables.reading import Reading

FILLERS = "the a room bed view staff walk lunch pool street morning key door lift towel town".split()  # noqa: SIM905
HEIGHT, WIDTH = 24, 32
PATCH = np.s_[4:12, 20:28]  # off centre, in a picture that is not square, so that swapped axes show


def notes(count, seed=0):
    """Texts that are a complaint exactly when they hold the word "bedbugs"."""
    random, bad = np.random.default_rng(seed), np.arange(count) % 2 == 1
    words = [[*random.choice(FILLERS, 12), *["bedbugs"] * int(each)] for each in bad]
    texts = [" ".join(random.permutation(each)) + "." for each in words]
    return pd.DataFrame({"note": texts, "nights": random.integers(1, 9, count)}), np.where(bad, "complaint", "fine")


def scenes(count, seed=0):
    """Noise, with a patch that is red in every second picture and blue in the others."""
    pictures = np.random.default_rng(seed).integers(90, 150, (count, HEIGHT, WIDTH, 3), dtype=np.uint8)
    for k, picture in enumerate(pictures):
        picture[PATCH] = (230, 40, 40) if k % 2 else (40, 40, 230)
    return pictures, ["red" if k % 2 else "blue" for k in range(count)]


def encoded(picture, kind="png", **options):
    stream = io.BytesIO()
    (picture if isinstance(picture, Image.Image) else Image.fromarray(picture)).save(stream, kind, **options)
    return stream.getvalue()


def zipped(folder, files):
    """`files` has each name's picture or bytes."""
    with zipfile.ZipFile(folder / "pictures.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else encoded(content))
    return folder / "pictures.zip"


def by_label(pictures, labels):
    return {f"{label}/{k}.png": picture for k, (picture, label) in enumerate(zip(pictures, labels, strict=True))}


def network(folder, weights, shape=None, batch=None, last="Identity", element=TensorProto.FLOAT):
    """An ONNX file whose outputs are sums over its input. `weights` has the input's shape, then the outputs."""
    nodes = [
        helper.make_node("Cast", ["image"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Flatten", ["floats"], ["flat"]),
        helper.make_node("MatMul", ["flat", "weights"], ["sums"]),
        helper.make_node(last, ["sums"], ["answer"]),
    ]
    graph = helper.make_graph(
        nodes,
        "network",
        [helper.make_tensor_value_info("image", element, [batch, *(shape or weights.shape[:-1])])],
        [helper.make_tensor_value_info("answer", TensorProto.FLOAT, [batch, weights.shape[-1]])],
        [numpy_helper.from_array(weights.reshape(-1, weights.shape[-1]).astype(np.float32), "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    (folder / "network.onnx").write_bytes(model.SerializeToString())
    return folder / "network.onnx"


def patch_network(folder):
    """Channels first. Its logits are the patch's mean blue and mean red, and it reads nothing else."""
    weights = np.zeros((3, HEIGHT, WIDTH, 2))
    weights[2, *PATCH, 0] = weights[0, *PATCH, 1] = 4 / 64
    return network(folder, weights)


def opened(model, archive, **reading):
    """A study of an estimator, or of an ONNX file."""
    host = LocalHost(model if hasattr(model, "predict") else Onnx(str(model)))
    return PackingStudy(*open_images(archive, Reading(**reading), host, host.loaded))
