"""Rung one: a small model asks whether a document supports a claim."""
