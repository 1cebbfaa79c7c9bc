"""Is this photo good enough to analyse?"""
