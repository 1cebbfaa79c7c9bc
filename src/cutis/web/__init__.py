"""The pages and the API: thin views over `records` and `home`."""
