"""Internal. Writes the chosen samples in the formats of other tools."""
