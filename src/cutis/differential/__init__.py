"""A differential diagnosis from findings, and classifiers for any labelled table."""
