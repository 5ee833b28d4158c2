"""A cohort's reasons as CSV."""

from io import BytesIO

from flask import Blueprint, request, send_file
from flask.typing import ResponseReturnValue

from components.notices import reasons_table
from components.spreadsheets import as_csv
from components.view import View
from server.api import waiting
from server.context import caller, for_links, workspace

notices = Blueprint("notices", __name__, url_prefix="/download")


@notices.get("/reasons.csv")
@for_links
def cohort_reasons() -> ResponseReturnValue:
    with waiting():
        content = as_csv(reasons_table(View(workspace(), caller(), request.args.to_dict())))
    return send_file(BytesIO(content), "text/csv", as_attachment=True, download_name="reasons.csv")
