"""Layers that move, pick or repeat values."""
