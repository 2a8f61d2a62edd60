"""Deep Q-learning: a network that learns a game from its own play."""
