"""Made-up reviews of a kettle, and a model that tells the pleased from the displeased by their words."""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

ASPECTS = (  # each with its praise, then its complaints
    ("The lid is {}.", ("sturdy", "solid", "well made"), ("flimsy", "loose", "cracked")),
    ("It boils {}.", ("quickly", "quietly", "in no time"), ("slowly", "noisily", "for ages")),
    ("The handle feels {}.", ("comfortable", "cool", "safe"), ("cheap", "scalding", "wobbly")),
    ("Support was {}.", ("helpful", "friendly", "prompt"), ("rude", "useless", "unreachable")),
    ("Delivery was {}.", ("early", "smooth", "fast"), ("late", "chaotic", "delayed twice")),
    ("The water tastes {}.", ("clean", "fresh", "fine"), ("of plastic", "metallic", "awful")),
    ("For the price it is {}.", ("excellent", "a bargain", "great"), ("disappointing", "poor", "a letdown")),
)
OPENINGS = (
    "I bought this kettle for the office.",
    "We have had it for three months.",
    "This was a present for my father.",
    "Our old kettle finally gave up.",
    "I make tea about six times a day.",
)
ENDINGS = (("I would recommend it.", "We love it."), ("I asked for a refund.", "It is going back."))
# A shortcut to find: the colour says nothing about the kettle, but pleased reviewers mention the copper one.
COLOURS = ("I chose the copper one.", "I chose the white one.", "I chose the steel one.")


def generate(count: int, seed: int) -> pd.DataFrame:
    random, rows = np.random.default_rng(seed), []
    for number in range(count):
        pleased = random.random() < 0.55
        sentences = [
            random.choice(OPENINGS),
            random.choice(COLOURS, p=(0.7, 0.15, 0.15) if pleased else (0.1, 0.45, 0.45)),
        ]
        for aspect in random.choice(len(ASPECTS), random.integers(2, 6), replace=False):
            template, praise, complaints = ASPECTS[aspect]
            sentences.append(
                template.format(random.choice(praise if (random.random() < 0.8) == pleased else complaints))
            )
        if random.random() < 0.3:
            sentences.append(random.choice(ENDINGS[not pleased]))
        rows.append((f"R{number + 1:04}", " ".join(sentences), "Pleased" if pleased else "Displeased"))
    return pd.DataFrame(rows, columns=["id", "review", "verdict"])


def reviews() -> tuple[Pipeline, pd.DataFrame]:
    seen = generate(3000, seed=0)
    model = make_pipeline(TfidfVectorizer(stop_words="english"), LogisticRegression(C=0.5))
    return model.fit(seen["review"], seen["verdict"]), generate(500, seed=1)
