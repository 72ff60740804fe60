# V8's sampled heap profile to folded stacks, whose numbers are bytes.
def stacks($outer):
  ($outer + [.callFrame.functionName | if . == "" then "(anonymous)" else . end]) as $stack
  | (select(.selfSize > 0) | ($stack | join(";")) + " \(.selfSize)"), (.children[] | stacks($stack));

.head.children[] | stacks([])
