"""Routes, their slowest requests, and where one request's time went."""
