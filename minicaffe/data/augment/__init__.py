"""What is done to an image and its boxes on the way to a batch: `transform_param`, and samplers."""
