"""What is wrong with a study's data, and how much of it is too much."""
