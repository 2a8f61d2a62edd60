"""Names on which the rules and the stages have to agree."""

ANY_SPLIT = "any"  # where an agent without a network plays, once for all splits
CALIBRATION = "calibration.json"
METRICS = "metrics.json"
