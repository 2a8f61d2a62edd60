"""What a designer asks of a forecaster: move limits, stars, edits and packs."""
