"""Read the transcripts that coding agents leave behind."""
