"""The units and phrases that reports share."""
