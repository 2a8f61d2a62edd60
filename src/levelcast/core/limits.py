"""How much a document may hold. docs/limits.md sets each figure beside real use."""

MIB = 2**20

MOST_LEVEL_BYTES = MIB  # also of any other YAML file
MOST_DOCUMENT_BYTES = 64 * MIB
MOST_WEIGHT_BYTES = 1024 * MIB
MOST_DEPTH = 32  # of lists and mappings inside each other
MOST_YAML_VALUES = 100_000  # with each alias written out
MOST_DIGITS = 40  # of a whole number
