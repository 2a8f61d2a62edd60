"""Lora's experiment: skill-based help in Tetris."""
