import zipfile

import numpy as np
from lime.lime_image import LimeImageExplainer
from lime.lime_text import LimeTextExplainer
from PIL import Image
from skimage.segmentation import slic


def text(model, X, y, row, output):
    def work():
        explainer = LimeTextExplainer(random_state=0)
        return dict(explainer.explain_instance(X.iloc[row, -1], model.predict_proba, labels=[output]).as_list(output))

    return work


def image(model, X, y, archive, row, output):
    """With Whyboard's regions and fill, which also spares lime its slower default, quickshift."""
    with zipfile.ZipFile(archive) as pictures:
        picture = np.asarray(Image.open(pictures.open(X.iloc[row, 0])))

    def classify(batch):
        return model.predict_proba(batch.reshape(len(batch), -1) / 255)

    def cut(image):
        side = np.sqrt(image.shape[0] * image.shape[1] / 50)
        return slic(image, 50, compactness=20, sigma=side / 32, start_label=0)

    def work():
        explanation = LimeImageExplainer(random_state=0).explain_instance(
            picture, classify, [output], hide_color=0, top_labels=None, batch_size=100, segmentation_fn=cut
        )
        return [weight for _, weight in sorted(explanation.local_exp[output])]

    return work
