"""Every row's Shapley values as a file, for the output, cohort and scale in the address."""

from io import BytesIO

import pandas as pd
from flask import Blueprint, request, send_file
from flask.typing import ResponseReturnValue
from msgspec.structs import replace

from components.spreadsheets import as_csv
from components.view import View
from explainers.methods.rows import ColumnsSettings
from server.api import waiting
from server.context import caller, for_links, workspace

values = Blueprint("values", __name__, url_prefix="/download")
ROWS_PER_ANSWER = 100_000


def shap_table(view: View) -> pd.DataFrame:
    shap = view.ask(replace(view.table_shap, limit=view.profile.rows))
    alone = tuple(name for name in shap.features if name not in view.preferences.groups)
    parts = []
    for start in range(0, len(shap.rows), ROWS_PER_ANSWER):
        columns = view.ask(ColumnsSettings(alone, tuple(shap.rows[start : start + ROWS_PER_ANSWER].tolist())))
        parts.append(
            pd.DataFrame({"label": columns.labels} | {f"value:{name}": columns.values[name] for name in alone})
        )
    cells = pd.concat(parts, ignore_index=True)
    ends = {"base": view.pick(shap.base), "prediction": view.pick(shap.predictions)}
    blocks = [pd.DataFrame({"row": shap.rows, "label": cells.pop("label"), "output": view.words.quantity} | ends)]
    blocks.append(pd.DataFrame(view.pick(shap.values), columns=shap.features).add_prefix("shap:"))
    if shap.stderr is not None:
        blocks.append(pd.DataFrame(abs(view.pick(shap.stderr)), columns=shap.features).add_prefix("stderr:"))
    return pd.concat([*blocks, cells], axis=1)


@values.get("/shap.<any(csv, parquet):kind>")
@for_links
def shap_file(kind: str) -> ResponseReturnValue:
    with waiting():
        table = shap_table(View(workspace(), caller(), request.args.to_dict()))
    if kind == "csv":
        return send_file(BytesIO(as_csv(table)), "text/csv", as_attachment=True, download_name="shap.csv")
    # Parquet wants one type in a column, and a category may mix numbers with words.
    table = table.astype({name: "str" for name, column in table.items() if column.dtype == object})
    content = BytesIO(table.to_parquet(index=False))
    return send_file(content, "application/vnd.apache.parquet", as_attachment=True, download_name="shap.parquet")
