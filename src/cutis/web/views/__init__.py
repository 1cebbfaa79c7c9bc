"""Importing a module here adds its routes."""
