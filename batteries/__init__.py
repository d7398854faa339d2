"""Tasks, their graders, and the packs that ship with HMAS."""
