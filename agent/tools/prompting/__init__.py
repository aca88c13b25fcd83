"""Writes prompts, and reads answers."""
