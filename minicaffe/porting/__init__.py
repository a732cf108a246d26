"""Work on other people's definitions that needs no device: checking them, and deploying them."""
