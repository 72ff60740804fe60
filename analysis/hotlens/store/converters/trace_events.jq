# Chrome's trace events to a .cpuprofile of the thread that ran most, or Hermes's samples to folded stacks.
def cpuprofile:
  sort_by(.ts) | map(.args.data)
  | [.[].cpuProfile.nodes[]?] as $nodes
  | ($nodes | group_by(.parent) | map({key: "\(.[0].parent)", value: map(.id)}) | from_entries) as $children
  | (map(.startTime | values) | first // 0) as $start
  | [.[].timeDeltas[]?] as $deltas
  | {nodes: [$nodes[] | {id, callFrame, children: ($children["\(.id)"] // [])}],
     startTime: $start, endTime: ($start + ($deltas | add)),
     samples: [.[].cpuProfile.samples[]?], timeDeltas: $deltas};

def busy_samples:
  [.nodes[] | select(.callFrame.functionName | IN("(idle)", "(program)")) | .id] as $idle
  | .samples - $idle | length;

if type == "object" and .samples then
  .stackFrames as $frames | .samples[]
  | ([.sf | recurse($frames["\(.)"].parent; . != null) | $frames["\(.)"].name] | reverse | join(";"))
    + " \(.weight // 1)"
else
  [(.traceEvents? // .)[] | select(.name | IN("Profile", "ProfileChunk"))]
  | group_by([.pid, .id]) | map(cpuprofile) | max_by(busy_samples)
  // error("these trace events hold no CPU profile")
end
