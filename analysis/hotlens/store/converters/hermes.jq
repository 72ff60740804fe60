# Hermes's samples to folded stacks.
.stackFrames as $frames | .samples[]
| ([.sf | recurse($frames["\(.)"].parent; . != null) | $frames["\(.)"].name] | reverse | join(";"))
  + " \(.weight // 1)"
