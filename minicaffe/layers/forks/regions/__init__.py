"""Two-stage detectors: Faster R-CNN and its successors."""
