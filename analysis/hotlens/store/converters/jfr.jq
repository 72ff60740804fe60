# The output of `jfr print --json` to folded stacks.
.recording.events[].values.stackTrace | values
| [.frames[].method | "\(.type.name).\(.name)"] + if .truncated then ["[truncated]"] else [] end
| reverse | join(";") + " 1"
