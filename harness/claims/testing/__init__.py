"""Claims about tests: that they pass or fail, how many there are, and that some were added."""
