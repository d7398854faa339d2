"""Code that runs inside the project's own test process, and records each result. It cannot import HMAS."""
