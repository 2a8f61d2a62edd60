"""From agents' attempts to players' pass rates: calibration, evaluation and the forecaster."""
