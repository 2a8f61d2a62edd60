"""A module for each `method` of a network, whose `train` writes it and returns its figures."""
