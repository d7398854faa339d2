"""The model that the skeptic uses while nobody holds its seat."""

DEFAULT_MODEL = "google/flan-t5-base"
DEFAULT_SKEPTIC = f"hf:{DEFAULT_MODEL}"
