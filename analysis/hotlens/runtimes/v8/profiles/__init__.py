"""Internal. The profiles of the DevTools protocol, which come in files of their own and inside traces."""
