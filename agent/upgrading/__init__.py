"""`upgrade`: takes a project that a new release of its prover has broken back to a green build."""
