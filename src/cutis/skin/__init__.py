"""The skin in a photo, and whether the photo is good enough to analyse."""
