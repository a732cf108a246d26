"""Training and scoring single-shot detectors."""
