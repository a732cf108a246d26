"""From sources of records to NumPy batches."""
