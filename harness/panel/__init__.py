"""Rung two: reviewers who know neither the author nor each other's opinions."""
