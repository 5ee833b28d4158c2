"""A chart's numbers as CSV. Its card is drawn again, from cached results."""

from io import BytesIO

from flask import Blueprint, abort, request, send_file
from flask.typing import ResponseReturnValue

from components.cards import CARDS, draw
from components.parts import Chart
from components.spreadsheets import as_csv
from components.view import View
from server.api import waiting
from server.context import caller, for_links, workspace

downloads = Blueprint("downloads", __name__, url_prefix="/download")


@downloads.get("/<name>/<int:number>.csv")
@for_links
def chart_numbers(name: str, number: int) -> ResponseReturnValue:
    card = CARDS.get(name) or abort(404, "There is no such chart.")
    with waiting():
        drawn = draw(card, View(workspace(), caller(), request.args.to_dict(), card=name, one_row=card.one_row))
        chart = drawn.parts[number] if number < len(drawn.parts) else None
        if not isinstance(chart, Chart):
            raise drawn.stopped or abort(404, "There is no such chart.")
        content = as_csv(chart.table() if callable(chart.table) else chart.table)
    return send_file(BytesIO(content), "text/csv", as_attachment=True, download_name=f"{name.replace('.', '-')}.csv")
