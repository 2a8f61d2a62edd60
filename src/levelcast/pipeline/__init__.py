"""A study's parameters, and one function for each rule of the workflow."""
