"""Internal. Reading bytes: compiled kernels and declared record layouts."""
