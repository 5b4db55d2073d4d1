"""Starts the processes that run checks, and looks at the files that they read."""
