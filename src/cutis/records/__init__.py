"""What the app keeps: people, photos, findings and studies. Django models, and the services that change them."""
