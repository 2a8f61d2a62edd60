"""What the Snakefile knows of a study. No job imports it, so no result depends on it."""
