"""Text formats: codes, Markdown entries, review notes and journal files."""
