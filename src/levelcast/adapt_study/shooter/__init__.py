"""The wave director in the shooter, against fixed and random waves."""
