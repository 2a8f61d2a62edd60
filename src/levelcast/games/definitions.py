"""How a user's settings say where a game of their own is."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, JsonValue, PositiveFloat, StringConstraints

from levelcast.core.documents import Model, with_folded_tag

Suffix = Annotated[str, StringConstraints(pattern=r"^\.\w+$", to_lower=True)]


class ClassDefinition(Model):
    kind: Literal["class"]
    source: str  # `package.module:Class` or `path/to/file.py:Class`


class GymnasiumDefinition(Model):
    kind: Literal["gymnasium"]
    source: str  # an environment's class, or a function that makes one
    options: dict[str, JsonValue] = Field(default_factory=dict)  # its keyword arguments
    level_suffixes: Annotated[tuple[Suffix, ...], Field(min_length=1)] = (".json", ".txt")
    rules_version: int = 1
    channels: Literal["first", "last"] | None = None  # in a 3-D grid, where its shape cannot tell


class EngineDefinition(Model):
    kind: Literal["engine"]
    command: Annotated[tuple[str, ...], Field(min_length=1)]  # never passed through a shell
    timeout: PositiveFloat = 60  # seconds, for one answer


GameDefinition = Annotated[
    ClassDefinition | GymnasiumDefinition | EngineDefinition,
    Field(discriminator="kind"),
    BeforeValidator(with_folded_tag),
]
