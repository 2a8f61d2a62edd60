"""What a board can hold, and what a level can ask for. Stored states use these numbers."""

from enum import IntEnum
from typing import NamedTuple

MAX_SIDE = 12

COLOURS = ("blue", "green", "orange", "purple", "red", "yellow")
"""Colour number n is `COLOURS[n - 1]`. A level with k colours deals the first k."""


class Kind(IntEnum):
    CANDY = 0
    EMPTY = 1
    HOLE = 2
    STRIPED_ROW = 3
    STRIPED_COLUMN = 4
    WRAPPED = 5
    COLOUR_BOMB = 6
    PRIMED = 7  # a wrapped candy between its two blasts
    FROSTING = 8


# Traits, as bits.
FALLS = 1  # and can be swapped
COLOURED = 2
SPECIAL = 4  # combines when swapped with another special
WILD = 8  # can be swapped with any coloured piece
BRITTLE = 16  # hurt by a match beside it


class Element(NamedTuple):
    glyph: str
    traits: int
    layers: int = 0  # the most that it can have


ELEMENTS = {
    Kind.CANDY: Element(".", FALLS | COLOURED),
    Kind.EMPTY: Element("_", 0),
    Kind.HOLE: Element("#", 0),
    Kind.STRIPED_ROW: Element("-", FALLS | COLOURED | SPECIAL),
    Kind.STRIPED_COLUMN: Element("|", FALLS | COLOURED | SPECIAL),
    Kind.WRAPPED: Element("W", FALLS | COLOURED | SPECIAL),
    Kind.COLOUR_BOMB: Element("@", FALLS | SPECIAL | WILD),
    Kind.PRIMED: Element("", FALLS),
    Kind.FROSTING: Element("F", BRITTLE, layers=5),
}


class Goal(IntEnum):
    SCORE = 0
    BLUE = 1  # a colour's goal has the colour's number
    GREEN = 2
    ORANGE = 3
    PURPLE = 4
    RED = 5
    YELLOW = 6
    JELLY = 7
    STRIPED = 8
    WRAPPED = 9
    COLOUR_BOMB = 10
    STRIPED_STRIPED = 11
    STRIPED_WRAPPED = 12
    STRIPED_COLOUR_BOMB = 13
    WRAPPED_WRAPPED = 14
    WRAPPED_COLOUR_BOMB = 15
    TWO_COLOUR_BOMBS = 16
    FROSTING = 17


ORDERED_AS = {
    Kind.STRIPED_ROW: Goal.STRIPED,
    Kind.STRIPED_COLUMN: Goal.STRIPED,
    Kind.WRAPPED: Goal.WRAPPED,
    Kind.COLOUR_BOMB: Goal.COLOUR_BOMB,
    Kind.FROSTING: Goal.FROSTING,
}
"""The goal that a piece counts towards when it, or one of its layers, is removed."""
