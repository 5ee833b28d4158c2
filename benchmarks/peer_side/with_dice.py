import time

import dice_ml
from raiutils.exceptions import UserConfigValidationException


def counterfactuals(model, X, y, rows, method, count):
    """For each row, its seconds and its answers as whole rows."""
    numbers = list(X.select_dtypes("number"))
    data = dice_ml.Data(dataframe=X.assign(outcome=y), continuous_features=numbers, outcome_name="outcome")
    dice = dice_ml.Dice(data, dice_ml.Model(model=model, backend="sklearn"), method=method)
    seed = {"random_seed": 0} if method == "random" else {}

    def explain(row):
        start = time.perf_counter()
        try:
            result = dice.generate_counterfactuals(X[row : row + 1], count, desired_class="opposite", **seed)
            example = result.cf_examples_list[0]
            found = example.final_cfs_df if example.final_cfs_df_sparse is None else example.final_cfs_df_sparse
        except UserConfigValidationException:  # how DiCE says that it found none
            found = None
        return {"seconds": time.perf_counter() - start, "found": [] if found is None else found.to_dict("records")}

    explain(rows[0])
    return lambda: [explain(row) for row in rows]
