"""Layers that read datasets, make up data, or write blobs to a file."""

from minicaffe.layers.data import database, dummy, hdf5, image_files  # noqa: F401
