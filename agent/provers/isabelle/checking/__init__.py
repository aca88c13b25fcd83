"""What a file declares, and on what each declaration rests. This is trusted code."""
