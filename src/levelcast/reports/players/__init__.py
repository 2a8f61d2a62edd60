"""The plots of the report's sections on players."""
