"""Workloads, their timing and their checks: all of `minicaffe bench`, and the core of the race."""
