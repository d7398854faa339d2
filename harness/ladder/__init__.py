"""The verification ladder: from a report to a recorded verdict."""
