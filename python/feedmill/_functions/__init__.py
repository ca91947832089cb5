"""Calling users' functions: for `map`, `filter` and `from_generator`."""
