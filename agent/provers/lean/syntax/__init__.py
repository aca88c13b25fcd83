"""What a text is made of, and whether it may run. Nothing here starts a prover."""
