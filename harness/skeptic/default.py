"""The model that the skeptic uses while nobody holds its seat."""

DEFAULT_SKEPTIC = "hf:google/flan-t5-base@7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"
