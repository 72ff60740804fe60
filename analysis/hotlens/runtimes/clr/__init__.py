"""Internal. What the .NET runtime's events and names mean, whichever file holds them."""
