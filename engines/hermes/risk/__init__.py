"""What a proposal must pass: when it is made, when it is signed, and again just before its order."""
