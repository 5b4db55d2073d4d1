"""Terminal, graph and HTML views of what the use cases return."""
