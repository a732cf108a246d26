"""Layers that come from forks of Caffe, in a package for each thing that they are used for."""
