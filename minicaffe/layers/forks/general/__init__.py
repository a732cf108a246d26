"""Building blocks of many nets."""
