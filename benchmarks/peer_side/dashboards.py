"""Serve a peer's dashboard as its quick start does: `python dashboards.py PEER MODEL TABLE TARGET PORT`."""

import sys

import joblib
import pandas as pd

peer, model_file, table_file, target, port = sys.argv[1:]
pipeline, X = joblib.load(model_file), pd.read_csv(table_file)
y = X.pop(target)

if peer == "explainerdashboard":
    from explainerdashboard import ClassifierExplainer, ExplainerDashboard

    # By default it also computes interaction values before it starts, which takes minutes.
    ExplainerDashboard(ClassifierExplainer(pipeline, X, y), shap_interaction=False).run(int(port), host="127.0.0.1")
else:
    from shapash import SmartExplainer

    # It takes the last step and encoded rows, not a Pipeline.
    encoded = pd.DataFrame(pipeline[:-1].transform(X), columns=pipeline[:-1].get_feature_names_out())
    explainer = SmartExplainer(model=pipeline[-1])
    explainer.compile(x=encoded, y_target=y)
    explainer.run_app(port=int(port), host="127.0.0.1").join()
