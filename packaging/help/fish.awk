# Completion for fish.

function quoted(text) { return "'" replace(replace(text, "\\", "\\\\"), "'", "\\'") "'" }

# Holds where command c is the last that was typed.
function condition(c,    tests, above) {
  if (children(c) != "") tests = "; and not __fish_seen_subcommand_from " children(c)
  for (above = c; above > 1; above = parent[above]) tests = "; and __fish_seen_subcommand_from " name[above] tests
  return quoted(substr(tests, length("; and ") + 1))
}

BEGIN {
  for (c = 1; c <= commands; ++c) {
    if (c > 1) print "complete -c headrace -n " condition(parent[c]) " -f -a " name[c] " -d " quoted(purpose[c])
    for (i = 1; i <= items[c]; ++i) {
      if (flags[c, i] == "") continue
      spelling = replace(replace(" " flags[c, i], " -", " -s "), " -s -", " -l ")
      if (value[c, i] == "") takes = ""
      else takes = is_file(value[c, i]) ? " -r -F" : " -x -a " quoted(choices(value[c, i]))
      print "complete -c headrace -n " condition(c) spelling takes " -d " quoted(about[c, i])
    }
  }
}
