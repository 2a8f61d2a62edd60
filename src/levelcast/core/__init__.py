"""Errors, files, seeds and format versions: what every other package stands on."""
