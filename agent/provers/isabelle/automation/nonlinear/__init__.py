"""Finds the products and squares with which a goal about polynomials is one of linear arithmetic.

Each becomes an instance of a library lemma, so the proof needs no import and no solver.
"""
