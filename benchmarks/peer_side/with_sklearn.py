from sklearn.inspection import partial_dependence, permutation_importance


def ice(model, X, y, rows, grids):
    def curves(name):
        return partial_dependence(model, X[:rows], [name], kind="individual", custom_values={name: grids[name]})

    return lambda: [curves(name)["individual"][0] for name in grids]


def importance(model, X, y, rows, repeats):
    def work():
        result = permutation_importance(model, X[:rows], y[:rows], n_repeats=repeats, random_state=0)
        return {"mean": result.importances_mean, "std": result.importances_std}

    return work
