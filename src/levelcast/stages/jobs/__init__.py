"""How a job is described, run, recorded and found to be stale. No stage is named here."""
