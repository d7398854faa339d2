"""What prices did after each prediction, and which types of event have earned any trust."""
