import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from models.errors import Refusal
from models.host.errors import Refused
from tests.models.saving import WORDS, X, model_of, opened_here, surveyed, written

FLOAT, WEIGHTS = TensorProto.FLOAT, np.array([[1, -1], [0.5, 2], [-2, 0]], np.float32)
MARGINS = X.to_numpy() @ WEIGHTS
SHARES = np.exp(MARGINS) / np.exp(MARGINS).sum(axis=1, keepdims=True)


def slot(name, shape, kind=FLOAT):
    return helper.make_tensor_value_info(name, kind, shape)


def graph(folder, nodes, inputs, outputs):
    body = helper.make_graph(nodes, "model", inputs, outputs, [numpy_helper.from_array(WEIGHTS, "weights")])
    opsets = [helper.make_opsetid("", 15), helper.make_opsetid("ai.onnx.ml", 2)]
    return written(
        folder / "model.bin", helper.make_model(body, opset_imports=opsets, ir_version=8).SerializeToString()
    )


def classifier(transform):
    settings = {"coefficients": WEIGHTS.T.ravel().tolist(), "intercepts": [0.0, 0.0], "post_transform": transform}
    return helper.make_node(
        "LinearClassifier",
        ["x"],
        ["label", "probabilities"],
        domain="ai.onnx.ml",
        classlabels_strings=["no", "yes"],
        **settings,
    )


@pytest.mark.parametrize("batch", [None, "rows", 1, 7])
def test_one_tensor_whatever_its_batch_size(tmp_path, batch):
    nodes = [helper.make_node("MatMul", ["x", "weights"], ["margin"]), helper.make_node("Softmax", ["margin"], ["y"])]
    model = model_of(*opened_here(graph(tmp_path, nodes, [slot("x", [batch, 3])], [slot("y", [batch, 2])])), X)
    np.testing.assert_allclose(model.predict(X), SHARES, atol=1e-6)
    assert (model.about.task, model.about.response, model.about.classes) == ("classification", "probability", (0, 1))


def test_one_input_for_each_column_and_a_map_of_classes(tmp_path):
    codes = {"keys_strings": ["Bonn", "Lyon", "Oslo"], "values_floats": [1.0, 2.0, 4.0]}
    nodes = [
        helper.make_node("LabelEncoder", ["city"], ["code"], domain="ai.onnx.ml", **codes),
        helper.make_node("Concat", ["age", "debt", "code"], ["x"], axis=1),
        classifier("SOFTMAX"),
        helper.make_node(
            "ZipMap", ["probabilities"], ["shares"], domain="ai.onnx.ml", classlabels_strings=["no", "yes"]
        ),
    ]
    inputs = [slot("city", [None, 1], TensorProto.STRING), slot("debt", [None, 1]), slot("age", [None, 1])]
    outputs = [slot("label", [None], TensorProto.STRING), helper.make_empty_tensor_value_info("shares")]
    model = model_of(*opened_here(graph(tmp_path, nodes, inputs, outputs)), WORDS)
    odds = np.exp(np.c_[X.age, X.debt, WORDS.city.map({"Bonn": 1, "Lyon": 2, "Oslo": 4})] @ WEIGHTS)
    np.testing.assert_allclose(model.predict(model.sample), odds / odds.sum(axis=1, keepdims=True), atol=1e-5)
    np.testing.assert_array_equal(model.decide(model.sample), odds.argmax(axis=1))
    assert model.about.classes == ("no", "yes")
    assert [each.kind for each in model.about.inputs] == ["category", "number", "number"]


def test_an_output_is_no_probability_just_by_its_name(tmp_path):
    outputs = [slot("label", [None], TensorProto.STRING), slot("probabilities", [None, 2])]
    model = model_of(*opened_here(graph(tmp_path, [classifier("NONE")], [slot("x", [None, 3])], outputs)), X)
    np.testing.assert_allclose(model.predict(X), MARGINS, atol=1e-5)
    assert model.about.response == "score"


def test_an_image_model_opens_and_tells_its_shape(tmp_path):
    file = graph(tmp_path, [helper.make_node("Flatten", ["x"], ["y"])], [slot("x", [None, 3, 8, 8])], [slot("y", None)])
    description = opened_here(file)[1]["description"]
    assert (description["inputs"], description["tensor"]) == (None, [None, 3, 8, 8])
    with pytest.raises(Refused, match="cut short"):
        surveyed(written(file, file.read_bytes()[:60]))


def test_whole_numbers_cannot_be_missing(tmp_path):
    nodes = [helper.make_node("Cast", ["x"], ["y"], to=FLOAT)]
    file = graph(tmp_path, nodes, [slot("x", [None, 3], TensorProto.INT64)], [slot("y", [None, 3])])
    with pytest.raises(Refusal, match="cannot take a missing value"):
        model_of(*opened_here(file), X.mask(X > 1))
