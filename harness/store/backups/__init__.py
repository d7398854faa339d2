"""Copy the store into one file, and bring it back."""
