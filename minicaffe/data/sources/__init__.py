"""The endless series of batches behind each data layer, and the threads that make them."""
