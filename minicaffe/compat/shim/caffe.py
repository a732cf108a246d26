"""What `import caffe` finds in the child processes of `minicaffe python`."""

import minicaffe

minicaffe.install_as_caffe()
