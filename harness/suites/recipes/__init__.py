"""Read the commands in Makefiles and package.json scripts, without running any."""
