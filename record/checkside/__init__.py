"""Code that runs under the project's interpreter, so it imports only the stdlib and numpy."""
