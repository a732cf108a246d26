"""Further losses."""
