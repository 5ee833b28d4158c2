"""Runs in a peer's environment: `python benchmarks/peer_side JOB`.

The job names `module.function` of this folder. It is called as `function(model, X, y, **arguments)`, does its imports
and warming up, and returns the call to be timed, which takes no argument and gives arrays or plain values.
"""

import importlib
import json
import sys
from pathlib import Path

import joblib
import pandas as pd
from timing import timed

job_file = Path(sys.argv[1])
job = json.loads(job_file.read_text())
module, _, name = job["function"].rpartition(".")
table = pd.read_csv(job["table"], float_precision="round_trip")
X, y = table.drop(columns=job["target"]), table[job["target"]]
work = getattr(importlib.import_module(module), name)(joblib.load(job["model"]), X, y, **job["arguments"])
timing = timed(lambda turn: work())
job_file.write_text(json.dumps(timing, default=lambda array: array.tolist()))
