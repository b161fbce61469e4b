"""A workspace: its parameters, its paths and how it is made."""
