"""The adaptive components at work in three games, and the experiments on them."""
