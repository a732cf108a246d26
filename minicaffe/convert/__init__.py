"""Converters to and from other frameworks, each a table keyed by the type of a layer or node."""
