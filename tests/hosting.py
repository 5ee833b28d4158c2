"""A host in the test's own process, which saves a second for each model."""

import io

from models.binding import Source
from models.errors import Refusal
from models.host import wire
from models.host.predictor import Predictor
from models.host.session import Session
from models.hosted import HostedModel


def over_the_wire(message):
    stream = io.BytesIO()
    wire.send(stream, message)
    stream.seek(0)
    return wire.receive(stream)


class LocalHost:
    alive = True

    def __init__(self, estimator):
        self.session = Session()
        handle = next(self.session.handles)
        self.session.predictors[handle] = predictor = Predictor(estimator)
        self.loaded = over_the_wire({"handle": handle, "description": predictor.describe()})

    def call(self, request):
        reply = over_the_wire(self.session.reply(over_the_wire(request)))
        if "error" in reply:
            raise Refusal(reply["error"])
        return reply["answer"]

    def close(self):
        pass


def hosted(estimator, X):
    """`X` has the model's columns, in its order."""
    host = LocalHost(estimator)
    return HostedModel(host, host.loaded, tuple(Source(str(name), j) for j, name in enumerate(X)), X.head(200))
