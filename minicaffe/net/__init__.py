"""Wires layers to blobs, groups them into steps, and runs ranges of them."""
