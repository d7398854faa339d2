"""Results that were made elsewhere: tables, and the logs of Inspect, promptfoo and lm-eval."""
