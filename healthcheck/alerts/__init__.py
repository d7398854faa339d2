"""Tell a person, once, what health has found."""
