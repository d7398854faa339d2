"""Batteries from the data sets of other tools."""
