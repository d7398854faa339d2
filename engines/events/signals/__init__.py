"""What may be acted on: confirmed impacts, the signals that they fire, and the regime vector."""
