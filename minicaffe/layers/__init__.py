"""What each layer type means, a family to a module. Importing a module registers its types.

As in pycaffe, any other name with a capital, such as `layers.ReLU`, makes a layer of a NetSpec.
"""

from minicaffe.layers.base import BaseLayer
from minicaffe.layers.host import HostLayer
from minicaffe.layers.python import Layer
from minicaffe.resources import import_all

import_all(__name__)

__all__ = ["BaseLayer", "HostLayer", "Layer"]
