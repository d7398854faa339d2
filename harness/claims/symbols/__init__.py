"""Claims that a function, a class or another name was added, removed or renamed."""
