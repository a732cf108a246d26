"""Classes generated from `protos/`, and the definitions that wrap them."""
