"""Snapshots: their stored form, and what has changed between two of them."""
