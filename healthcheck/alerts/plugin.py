"""What the alerts add to HMAS."""
