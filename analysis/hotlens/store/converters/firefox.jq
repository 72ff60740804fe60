# A Firefox Profiler file, raw or processed, to folded stacks under the name of each thread.
def folded($thread; $stack; $count; parent; name):
  [$stack | recurse(parent; . != null) | name] + [$thread.name] | reverse
  | map(gsub("[;\n]"; " ")) | join(";") + " \($count)";

def counts: map(select(.[0] != null)) | group_by(.[0])[] | [.[0][0], (map(.[1]) | add)];

if .meta.preprocessedProfileVersion then
  .shared as $shared | .threads[] | ($shared + .) as $t
  | .samples | [range(.stack | length) as $i | [.stack[$i], .weight[$i] // 1]] | counts
  | folded($t; .[0]; .[1];
      if $t.stackTable.prefix then $t.stackTable.prefix[.]
      else $t.stackTable.prefixOffset[.] as $back | if $back == 0 then null else . - $back end end;
      $t.stringArray[$t.funcTable.name[$t.frameTable.func[$t.stackTable.frame[.]]]])
else
  recurse(.processes[]?) | .threads[] as $t
  | $t.samples | .schema.stack as $column | [.data[] | [.[$column], 1]] | counts
  | folded($t; .[0]; .[1];
      $t.stackTable.data[.][$t.stackTable.schema.prefix];
      $t.frameTable.data[$t.stackTable.data[.][$t.stackTable.schema.frame]][$t.frameTable.schema.location]
      | $t.stringTable[.])
end
