"""Skill-based help in match-3: eased refills, tried on the synthetic players."""
