"""`tables` in params.yaml: what a user's files cannot say about themselves."""

from pydantic import Field

from levelcast.core.documents import Model


class TableLayout(Model):
    columns: dict[str, str] = Field(default_factory=dict)  # our name: theirs
