"""What a runtime's names and events mean, whichever file holds them."""
