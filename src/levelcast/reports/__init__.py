"""What people look at: a study's report, metrics and plots."""
