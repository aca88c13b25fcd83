"""Proofs about loops: reading one, guessing its invariants, and showing those that are needed."""
