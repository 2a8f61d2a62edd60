"""The demo's synthetic data, and the papers' experiments."""
