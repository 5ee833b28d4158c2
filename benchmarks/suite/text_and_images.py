"""One LIME explanation of a text and one of a picture, on the demos' models, with lime's own numbers of samples."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from importlib import metadata

import numpy as np
import pandas as pd

from benchmarks.bench import Bench
from benchmarks.peer_side.timing import timed
from benchmarks.peers import Peer
from benchmarks.subjects import saved
from benchmarks.table import Line, agree
from workspace.demos.lights import lights
from workspace.demos.reviews import reviews

LIME = Peer("lime", metadata.version("lime"))
ROW, NOISE = 3, 0.15  # each side draws its own samples


def run(bench: Bench) -> Iterator[Line]:
    yield _text(bench)
    yield _image(bench)


def _text(bench: Bench) -> Line:
    model, table = reviews()
    subject = saved(model, table[["review"]], table["verdict"])
    project = bench.open(subject)
    project.ask("lime_text", row=0)
    ours = timed(lambda turn: project.ask("lime_text", row=ROW, output=1, samples=5000, seed=turn))
    theirs = LIME.timed("with_lime_media.text", subject, row=ROW, output=1)
    top = ours.answer["words"][:5]
    check = agree(ours.answer["weights"][:5], [theirs.answer[word] for word in top], NOISE)
    work = f"LIME for a text: TF-IDF and logistic regression, {ours.answer['distinct']} words, 5,000 samples"
    return Line(work, ours.seconds, str(LIME), theirs.seconds, 2, f"the top five weights {check}")


def _image(bench: Bench) -> Line:
    model, pictures = lights()
    names = pd.Series(zipfile.ZipFile(io.BytesIO(pictures)).namelist(), name="image")
    subject = saved(model, names.to_frame(), names.str.partition("/")[0].rename("label"))
    archive = subject.table_file.with_name("pictures.zip")
    archive.write_bytes(pictures)
    project = bench.open(replace(subject, table_file=archive))
    project.ask("lime_image", row=0)
    ours = timed(lambda turn: project.ask("lime_image", row=ROW, output=0, fill="#000000", samples=1000, seed=turn))
    place = names.tolist().index(project.ask("row", row=ROW)["label"])
    theirs = LIME.timed("with_lime_media.image", subject, archive=str(archive), row=place, output=0)
    weights = np.array(ours.answer["weights"])[np.argsort(ours.answer["parts"])]
    work = f"LIME for an image: logistic regression on 64 × 64 pixels, {len(weights)} regions, 1,000 samples"
    return Line(work, ours.seconds, str(LIME), theirs.seconds, 2, f"the weights {agree(weights, theirs.answer, NOISE)}")
