import os
import subprocess
import sys

from tests.serving import ROOT
from tests.sharing.scenes import is_running, until
from workspace.projects import Projects

NOTEBOOK = """
import os, sys, numpy as np, whyboard
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from helpers import squared

X = np.random.default_rng(0).normal(size=(40, 2))
y = X[:, 0] ** 2
model = make_pipeline(FunctionTransformer(squared), FunctionTransformer(lambda X: X + 1), LinearRegression()).fit(X, y)
board = whyboard.show(model, X, y, browser=False)
np.testing.assert_allclose(np.ravel(board.result("predict")["values"]), model.predict(X), atol=1e-12)
assert board.result("profile")["target_columns"] == ["target"]
assert not {"dash", "models", "workspace"} & sys.modules.keys()
print(board._process.pid, flush=True)
os._exit(0)
"""


def test_show_opens_a_model_with_the_notebooks_own_functions_and_ends_with_it(tmp_path):
    (tmp_path / "helpers.py").write_text("def squared(X):\n    return X ** 2\n")
    env = os.environ | {"WHYBOARD_HOME": str(tmp_path), "WHYBOARD_PREFETCH": "0", "PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "-c", NOTEBOOK], cwd=tmp_path, env=env, stdout=subprocess.PIPE, check=True)
    (project,) = Projects(tmp_path / "projects")
    assert project.manifest.opening.python == sys.executable
    until(lambda: not is_running(int(done.stdout)))
