"""Where the prover is, and which project a file belongs to."""
