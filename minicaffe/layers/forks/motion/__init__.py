"""Optical flow, video and volumes."""
