# Completion for zsh: a function for each command.

function quoted(text) { return "'" replace(text, "'", "'\\''") "'" }
function escaped(text) { return replace(replace(replace(text, "\\", "\\\\"), "]", "\\]"), ":", "\\:") }
function function_name(c) { return "_" replace(path[c], " ", "_") "_arguments" }

function print_item(c, i,    words, count, w, takes) {
  if (flags[c, i] == "") {
    print "    " quoted(":" escaped(value[c, i]) ":_files") " \\"
    return
  }
  if (value[c, i] != "") {
    takes = ":" escaped(value[c, i]) ":"
    takes = takes (is_file(value[c, i]) ? "_files" : choices(value[c, i]) == "" ? " " : "(" choices(value[c, i]) ")")
  }
  count = split(flags[c, i], words, " ")
  for (w = 1; w <= count; ++w)
    print "    " quoted(words[w] (takes != "" && words[w] ~ /^--/ ? "=" : "") "[" escaped(about[c, i]) "]" takes) " \\"
}

function print_subcommands(c,    child) {
  print "    ': :->command' '*:: :->rest' && return"
  print "  local -a names=("
  for (child = 2; child <= commands; ++child)
    if (parent[child] == c) print "    " quoted(name[child] ":" purpose[child])
  print "  )"
  print "  case $state:$words[1] in"
  print "    command:*) _describe command names ;;"
  for (child = 2; child <= commands; ++child)
    if (parent[child] == c) print "    rest:" name[child] ") " function_name(child) " ;;"
  print "  esac"
}

BEGIN {
  print "#compdef headrace"
  for (c = 1; c <= commands; ++c) {
    print "\n" function_name(c) "() {"
    print "  local context state state_descr line"
    print "  local -A opt_args"
    print "  _arguments \\"
    for (i = 1; i <= items[c]; ++i) print_item(c, i)
    if (children(c) != "") print_subcommands(c)
    else print "    && return"
    print "}"
  }
  print "\n" function_name(1) " \"$@\""
}
