"""Hugging Face models, in this process. Only `agent` may be imported without torch."""
