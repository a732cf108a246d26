"""Layers that come from forks of Caffe, in a package for each thing that they are used for."""

from minicaffe.resources import import_all

import_all(__name__)
