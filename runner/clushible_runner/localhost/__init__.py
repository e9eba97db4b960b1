"""Makes the home runner localhost: local tasks run there, and others read its files."""
