"""Names on which the rules and the stages have to agree."""

ANY_SPLIT = "any"  # where an agent without a network plays, once for all splits
CATALOGUE = "CATALOGUE"  # the levels' order and versions; no suffix, like LEFT_OUT
CHOICE = "choice.json"  # the forecaster's team and calibration
LEFT_OUT = "LEFT_OUT"  # among the levels, so it has no suffix that a game could claim
METRICS = "metrics.json"
PINNED_NAMES = "names.json"  # the study's id of each pinned level
PINNED_PARTS = {"levels": "levels", "tables": "tables", "splits": "splits.json"}
