"""The one path that every call to a model takes."""
