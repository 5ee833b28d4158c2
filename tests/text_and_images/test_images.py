import base64
import io

import numpy as np
import pandas as pd
import pytest
from lime.lime_image import LimeImageExplainer
from onnx import TensorProto
from PIL import Image
from scipy.special import expit, softmax
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from explainers.methods.lime_image import ImageLimeSettings, PicturesSettings
from explainers.methods.predict import PredictSettings
from explainers.methods.profile import ProfileSettings
from explainers.pictures import filling, regions_of
from models.errors import Refusal
from models.preparation import Preparation
from tests.text_and_images.making import HEIGHT, PATCH, WIDTH, by_label, network, opened, patch_network, scenes, zipped

PICTURES, LABELS = scenes(24)
IMAGENET = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return zipped(tmp_path_factory.mktemp("images"), by_label(PICTURES, LABELS))


@pytest.fixture(scope="module")
def study(archive):
    return opened(patch_network(archive.parent), archive)


def in_order(study, pictures=PICTURES):
    return pictures[[int(name.split("/")[1].removesuffix(".png")) for name in study.data.frame["image"]]]


def share_of_patch(lime):
    """How much of the positive weight lies on regions that touch the patch."""
    touching = np.isin(lime.parts, lime.regions[PATCH])
    return lime.weights[touching].sum() / lime.weights.clip(0).sum()


@pytest.mark.parametrize("segmentation", ["slic", "quickshift", "felzenszwalb", "grid"])
def test_the_deciding_region_of_a_network_is_found(study, segmentation):
    lime = study.result(ImageLimeSettings(20, segmentation=segmentation, regions=12))
    assert study.result(ProfileSettings()).choices[lime.output] == "red"
    assert lime.parts[0] in lime.regions[PATCH]
    assert share_of_patch(lime) > 0.95 and lime.r2 > 0.9
    against = study.result(ImageLimeSettings(20, "0", segmentation=segmentation, regions=12))
    assert against.weights == pytest.approx(-lime.weights, abs=1e-6)


def test_the_deciding_region_of_a_model_on_pixels_is_found(archive):
    seen, labels = scenes(200, seed=1)
    study = opened(LogisticRegression(C=0.01).fit(seen.reshape(200, -1) / 255, labels), archive)
    assert share_of_patch(study.result(ImageLimeSettings(0))) > 0.95


@pytest.mark.parametrize(("off", "fill", "level"), [(0.5, "#000000", 0), (0.2, "#ff0000", 255)])
def test_weights_of_a_linear_score_are_what_each_region_adds(study, off, fill, level):
    settings = ImageLimeSettings(20, 1, "link", "grid", 12, fill, off, samples=4000)
    lime = study.result(settings)
    adds = np.zeros((HEIGHT, WIDTH))
    adds[PATCH] = (230 - level) / 255 * 4 / 64
    assert lime.weights == pytest.approx([adds[lime.regions == part].sum() for part in lime.parts], rel=0.01, abs=2e-3)


def test_the_chance_of_switching_off_is_kept(study):
    study.memory.clear()
    study.result(ImageLimeSettings(0, off=0.2))
    ((_, kept, _, _),) = study.memory.values()
    assert kept[0].all() and kept.mean() == pytest.approx(0.8, abs=0.01)


def test_weights_agree_with_the_lime_package(study):
    ours = study.result(ImageLimeSettings(20, 1, segmentation="grid", regions=12, fill="mean"))

    def classify(batch):
        return softmax(4 / 255 * batch[:, *PATCH].mean(axis=(1, 2))[:, [2, 0]], axis=1)

    theirs = LimeImageExplainer(random_state=0).explain_instance(
        in_order(study)[20], classify, top_labels=None, segmentation_fn=lambda _: ours.regions
    )
    weights = dict(theirs.local_exp[1])
    assert ours.weights == pytest.approx([weights[part] for part in ours.parts], abs=0.005)
    assert ours.weights[0] > 0.05


@pytest.mark.parametrize(
    ("choices", "prepared"),
    [
        ({"scaling": "0 to 255"}, lambda x: x),
        ({"scaling": "-1 to 1", "inverted": True}, lambda x: 1 - x / 127.5),
        ({"scaling": "caffe", "colours": "BGR"}, lambda x: x[..., ::-1] - [103.939, 116.779, 123.68]),
        (
            {"scaling": "custom", "mean": (0.1, 0.2, 0.3), "deviation": (1, 2, 3)},
            lambda x: (x / 255 - [0.1, 0.2, 0.3]) / [1, 2, 3],
        ),
        (
            {"scaling": "imagenet", "channels_first": True},
            lambda x: ((x / 255 - IMAGENET[0]) / IMAGENET[1]).transpose(0, 3, 1, 2),
        ),
    ],
)
def test_pictures_reach_the_model_as_chosen(tmp_path, archive, choices, prepared):
    how = Preparation(width=WIDTH, height=HEIGHT, answers="numbers", **choices)
    weights = np.random.default_rng(0).normal(size=(*how.shape, 3))
    study = opened(network(tmp_path, weights, batch=5), archive, images=how)
    pictures = in_order(study)

    def truth(batch):
        return pytest.approx(np.tensordot(prepared(batch.astype(float)), weights, 3), rel=1e-3, abs=1e-2)

    assert study.result(PredictSettings()).values == truth(pictures)
    regions = regions_of(pictures[0], "slic", 12)
    kept = np.random.default_rng(0).random((7, regions.max() + 1)) < 0.5
    mixed = np.where(kept[:, regions, None], pictures[0], pictures[1])
    assert study.model.predict_switched(pictures[0], pictures[1], regions, kept) == truth(mixed)


@pytest.mark.parametrize(
    ("outputs", "options", "chances"),
    [
        (3, {}, lambda sums: softmax(sums, axis=1)),
        (3, {"last": "Softmax", "batch": 1}, lambda sums: softmax(sums, axis=1)),
        (3, {"shape": ("height", "width", 3)}, lambda sums: softmax(sums, axis=1)),
        (3, {"shape": (HEIGHT * WIDTH * 3,)}, lambda sums: softmax(sums, axis=1)),
        (3, {"element": TensorProto.UINT8}, lambda sums: softmax(255 * sums, axis=1)),
        (1, {}, lambda sums: expit(np.c_[-sums, sums])),
        (1, {"last": "Sigmoid"}, lambda sums: expit(np.c_[-sums, sums])),
    ],
)
def test_a_networks_outputs_become_probabilities_once(tmp_path, archive, outputs, options, chances):
    weights = np.random.default_rng(0).normal(size=(HEIGHT, WIDTH, 3, outputs)) / (2000 if "element" in options else 5)
    study = opened(network(tmp_path, weights, **options), archive, target=())
    truth = chances(np.tensordot(in_order(study) / 255, weights, 3))
    predicted = study.result(PredictSettings())
    assert predicted.values == pytest.approx(truth, abs=1e-4)
    assert (predicted.decisions == truth.argmax(axis=1)).all()
    assert "guesses" in study.data.report.warnings[-1].text


@pytest.mark.parametrize(
    ("scaling", "top", "inverted", "model"),
    [
        ("0 to 16", 16, False, SVC()),
        ("0 to 255", 255, True, make_pipeline(StandardScaler(), LogisticRegression())),
        ("0 to 1", 1, False, LogisticRegression()),
    ],
)
def test_labelled_digits_show_how_the_model_was_trained(tmp_path, scaling, top, inverted, model):
    digits, labels = load_digits(return_X_y=True)
    levels = np.rint(digits * 255 / 16)
    named = pd.DataFrame(levels * top / 255).add_prefix("pixel ")
    model.fit(named[100:700], labels[100:700])
    pictures = (255 - levels if inverted else levels)[:100].astype(np.uint8).reshape(-1, 8, 8)
    study = opened(model, zipped(tmp_path, by_label(pictures, labels[:100])))
    assert study.model.preparation == Preparation(width=8, height=8, colours="grey", scaling=scaling, inverted=inverted)
    rows = in_order(study, np.arange(100))
    assert (study.result(PredictSettings()).decisions == model.predict(named.iloc[rows])).all()
    assert (study.data.targets[:, 0] == labels[rows]).all()
    assert len(study.result(ImageLimeSettings(0)).parts) > 4


def test_class_names_match_folders_and_show_the_order_of_colours(tmp_path, archive):
    study = opened(patch_network(tmp_path), archive, class_names=("red", "blue"))
    assert study.model.preparation.colours == "BGR"
    predicted = study.result(PredictSettings())
    assert predicted.outputs == ("red", "blue") and (predicted.decisions == study.data.targets[:, 0]).all()
    with pytest.raises(Refusal, match="2 classes, but 3 names"):
        opened(patch_network(tmp_path), archive, class_names=("a", "b", "c"))


def test_a_model_that_does_not_fit_says_so(tmp_path, archive):
    with pytest.raises(Refusal, match="takes 3 × 24 × 32, but these choices give 224 × 224 × 3") as refusal:
        opened(patch_network(tmp_path), archive, images=Preparation())
    assert refusal.value.details["fix"] == "preparation"
    for columns, reason in ((4, "columns of a table"), (35, "fits neither")):
        with pytest.raises(Refusal, match=reason):
            opened(LogisticRegression().fit(np.eye(columns)[:2], [0, 1]), archive)
    oblong = LogisticRegression().fit(np.eye(35)[:2], [0, 1])
    assert opened(oblong, archive, images=Preparation(width=7, height=5, colours="grey")).model.about.binary


def test_a_fill_that_hides_nothing_is_reported(tmp_path):
    flat = np.full((HEIGHT, WIDTH, 3), 77, np.uint8)
    study = opened(patch_network(tmp_path), zipped(tmp_path, {"flat.png": flat}))
    lime = study.result(ImageLimeSettings(0))
    assert lime.r2 is None and not lime.weights.any() and lime.caveats[0].code == "faint fill"


def test_a_large_picture_is_cut_whole_and_filled_by_region():
    picture = np.random.default_rng(0).integers(0, 256, (301, 530, 1), dtype=np.uint8)
    regions = regions_of(picture, "grid", 28)
    assert regions.shape == (301, 530) and np.unique(regions).tolist() == list(range(28))
    assert (filling(picture, regions, "mean")[regions == 27] == np.rint(picture[regions == 27].mean())).all()


def test_a_thumbnail_holds_the_pictures_own_pixels(study):
    (url,) = study.result(PicturesSettings((3,), 4 * WIDTH)).urls
    shown = Image.open(io.BytesIO(base64.b64decode(url.removeprefix("data:image/png;base64,"))))
    assert (np.asarray(shown)[::4, ::4] == in_order(study)[3]).all()
