"""What a report claims, and whether the evidence bears it out."""
