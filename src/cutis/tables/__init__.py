"""Read tables as people save them, and write tables that are safe to open."""
