"""What the model and the table are. The web process learns of a project through this."""

from typing import Literal

from explainers.features import Feature, summarise
from explainers.registry import Result, Settings, method
from explainers.study import Study
from explainers.table_report import TableReport
from models.description import About
from models.errors import Refusal

Medium = Literal["table", "text", "images"]


class Profile(Result, frozen=True, kw_only=True):
    about: About
    rows: int
    features: tuple[Feature, ...]
    extras: tuple[Feature, ...]  # the columns that the model does not take
    target_columns: tuple[str, ...]
    id_column: str | None
    choices: tuple[str, ...]  # `about.choices`, in the table's words
    report: TableReport

    @property
    def medium(self) -> Medium:
        """What the model takes. Text beside other columns is a table."""
        kinds = {feature.kind for feature in self.features}
        return "images" if "image" in kinds else "text" if kinds == {"text"} else "table"

    def column(self, name: str) -> Feature:
        for feature in (*self.features, *self.extras):
            if feature.name == name:
                return feature
        raise Refusal(f"The table has no column {name!r}.")


class ProfileSettings(Settings[Profile], frozen=True):
    pass


@method("profile")
def profile(study: Study, settings: ProfileSettings) -> Profile:
    about, data = study.model.about, study.data
    named_by_target = about.task == "regression" and len(data.target_columns) == len(about.outputs)
    return Profile(
        about=about,
        rows=len(data),
        features=data.features,
        extras=tuple(summarise(column) for _, column in data.extras.items()),
        target_columns=data.target_columns,
        id_column=data.id_column,
        choices=data.target_columns if named_by_target else data.class_names or about.choices,
        report=data.report,
    )
