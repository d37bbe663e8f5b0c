# Completion for bash. Where it offers nothing, bash offers files.

BEGIN {
  print "_headrace() {"
  print "  local word=$2 before=$3 command=headrace each offers="
  print "  # Bash makes three words of --method=cg."
  print "  [[ $word != = ]] || word="
  print "  [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}"
  print "  for each in \"${COMP_WORDS[@]:1:COMP_CWORD - 1}\"; do"
  print "    case \"$command $each\" in"
  for (c = 2; c <= commands; ++c) print "      '" path[c] "') command+=\" $each\" ;;"
  print "    esac"
  print "  done"
  print "  case $command in"
  for (c = 1; c <= commands; ++c) {
    print "    '" path[c] "')"
    print "      case $before in"
    all = ""
    for (i = 1; i <= items[c]; ++i) {
      if (flags[c, i] == "") continue
      all = all " " flags[c, i]
      if (value[c, i] == "") continue
      action = is_file(value[c, i]) ? "return" : "offers='" choices(value[c, i]) "'"
      print "        " replace(flags[c, i], " ", " | ") ") " action " ;;"
    }
    action = children(c) == "" ? "return" : "offers='" children(c) "'"
    print "        *) if [[ $word == -* ]]; then offers='" trim(all) "'; else " action "; fi ;;"
    print "      esac ;;"
  }
  print "  esac"
  print "  compopt +o default 2>/dev/null"
  print "  mapfile -t COMPREPLY < <(compgen -W \"$offers\" -- \"$word\")"
  print "}"
  print "complete -o default -F _headrace headrace"
}
