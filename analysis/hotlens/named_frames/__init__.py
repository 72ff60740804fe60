"""Internal. What the formats of other profilers share: their frames come named, as text."""
