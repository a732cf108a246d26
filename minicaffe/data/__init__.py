"""From datasets to NumPy batches. The modules at this level read and write the datasets' files."""
