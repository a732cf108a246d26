"""The layers that read and write data sets."""
