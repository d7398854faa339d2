"""promptfoo's configurations and sheets of tests."""
