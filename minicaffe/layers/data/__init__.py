"""Layers that bring values into a net, and HDF5Output, which takes them out."""
