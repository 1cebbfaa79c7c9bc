"""Find moles on wide photos, match them between photos, and measure how they changed."""
