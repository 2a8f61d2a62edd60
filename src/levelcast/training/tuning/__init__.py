"""Making an imitation network stronger on the training levels that it rarely wins."""
