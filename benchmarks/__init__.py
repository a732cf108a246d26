"""Speed measurements. Run each with nothing else running; docs/performance.md has results."""
