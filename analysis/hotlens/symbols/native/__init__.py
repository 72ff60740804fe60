"""Names for machine code: Windows PDBs, PE exports and ELF symbols, and where to find them."""
