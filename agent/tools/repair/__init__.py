"""Ways to keep more of a draft than ProofAug does."""
