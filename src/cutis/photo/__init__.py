"""Reading photos, their colour and their scale."""
