"""What each run of a study forecast, and how that fared once players arrived."""
