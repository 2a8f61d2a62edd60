"""Making a study outside the checkout. No job imports this, so no result depends on it."""
