"""The models that the checks share, and the equations that are said to describe them.

In every array, axis 0 runs over types or actions, and the last axis over independent copies.
Nothing is imported here, so that an edit to one model leaves the checks of the others current.
"""
