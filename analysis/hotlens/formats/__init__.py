"""Internal. One package for each trace format; none imports another."""
