from woodelf import WoodelfExplainer


def values(model, X, y, rows, background):
    def work(count=rows):
        return WoodelfExplainer(model, X.iloc[background]).shap_values(X[:count], verbose=False)

    work(10)
    return work


def interactions(model, X, y, rows, background):
    return lambda: WoodelfExplainer(model, X.iloc[background]).shap_interaction_values(X[:rows], verbose=False)
