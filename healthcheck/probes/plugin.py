"""What the probes add to HMAS."""
