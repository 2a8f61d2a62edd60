"""Rush Hour: slide cars along their lanes until the red one can drive out."""
