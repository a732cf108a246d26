"""Single-shot detectors: SSD, its relatives, and YOLO."""
