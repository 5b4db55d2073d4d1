"""The checks of the example record."""
