"""Items, events, impacts and the regime vector: appended, and read as of any time."""
