"""The layer types of forks of Caffe."""
