"""Skill-based help (Lora et al.): classify a player by their first steps, and help to suit."""
