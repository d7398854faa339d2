"""Where news comes from. Each source turns one kind of file into `Item`s."""
