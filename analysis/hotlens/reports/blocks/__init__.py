"""When an event loop was kept from its other work, and by what."""
