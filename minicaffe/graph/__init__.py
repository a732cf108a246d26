"""Passes over a list of layer definitions. None of them knows what a layer computes."""
