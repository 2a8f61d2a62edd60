"""Seeded attempts, as a table."""
