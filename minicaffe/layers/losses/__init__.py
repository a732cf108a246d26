"""Caffe's losses, and Accuracy."""
