"""What running things leave in the store (beats, signals, errors, notices), and the facts that are read from it."""
