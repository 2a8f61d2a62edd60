"""The forecaster: a folder with all that it takes to forecast a new level."""
