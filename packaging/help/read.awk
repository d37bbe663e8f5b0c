# Reads the --help of the program in $HEADRACE and of all its subcommands, for the script that follows this one.
#
# Commands count from 1, which is the program itself. Command c has:
#   path[c]       such as "headrace solve"      name[c]     its last word       parent[c]
#   purpose[c]    usage[c]                      footer[c]   the lines after the lists
#   items[c]      how many arguments and options; for the i-th of them:
#     flags[c, i]   such as "-o --output"; empty for a positional argument
#     value[c, i]   such as "FILE" or "rows|metis"; empty where it takes none
#     about[c, i]

function trim(text) {
  gsub(/^ +| +$/, "", text)
  return text
}

function run(words) { return "\"$HEADRACE\"" substr(words, length("headrace") + 1) }

function add_command(of, word) {
  parent[++commands] = of
  name[commands] = word
  path[commands] = of ? path[of] " " word : word
}

function add_item(c, line,    i, gap, words, count, w) {
  i = ++items[c]
  gsub(/, +-/, ",-", line)
  gap = match(line, /  /)
  about[c, i] = gap ? trim(substr(line, gap)) : ""
  count = split(gap ? substr(line, 1, gap) : line, words, " ")
  if (words[1] ~ /^-/) {
    flags[c, i] = words[1]
    gsub(/,/, " ", flags[c, i])
    value[c, i] = count > 1 ? words[2] : ""
  } else {
    value[c, i] = words[1]
  }
}

function read_help(c,    source, line, list, words) {
  source = run(path[c]) " --help"
  while ((source | getline line) > 0) {
    if (purpose[c] == "") {
      purpose[c] = line
    } else if (sub(/^Usage: [^ ]+/, "headrace", line)) {
      usage[c] = line
    } else if (tolower(line) ~ /^(positionals|options|subcommands):$/) {
      list = tolower(line)
    } else if (line == "" || list == "") {
      list = ""
      if (footer[c] line != "") footer[c] = footer[c] line "\n"
    } else if (list == "subcommands:") {
      if (line ~ /^  [^ ]/ && split(line, words, " ")) add_command(c, words[1])
    } else if (line ~ /^            /) {
      about[c, items[c]] = trim(about[c, items[c]] " " trim(line))
    } else {
      add_item(c, trim(line))
    }
  }
  if (close(source) != 0 || items[c] == 0) {
    print "cannot read the help of " path[c] > "/dev/stderr"
    exit 1
  }
}

# The words that a value such as "auto|cpu|cuda[:N]" may be; empty where it lists none.
function choices(text) {
  if (text !~ /\|/) return ""
  gsub(/\[[^]]*\]/, "", text)
  gsub(/\|/, " ", text)
  return text
}

function is_file(text) { return text ~ /FILE|DIR/ }

function children(c,    child, words) {
  for (child = 2; child <= commands; ++child)
    if (parent[child] == c) words = words " " name[child]
  return trim(words)
}

function replace(text, from, to,    result, at) {
  while ((at = index(text, from)) > 0) {
    result = result substr(text, 1, at - 1) to
    text = substr(text, at + length(from))
  }
  return result text
}

BEGIN {
  add_command(0, "headrace")
  for (c = 1; c <= commands; ++c) read_help(c)
}
