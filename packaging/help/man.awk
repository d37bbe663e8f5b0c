# The manual page.

function roff(text) { return "\\&" replace(replace(replace(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq") }

function is_common(c, i,    j) {
  for (j = 1; j <= items[1]; ++j)
    if (flags[1, j] == flags[c, i] && about[1, j] == about[c, i]) return 1
  return 0
}

function print_items(c,    i) {
  for (i = 1; i <= items[c]; ++i) {
    if (c > 1 && is_common(c, i)) continue
    print ".TP"
    if (flags[c, i] != "") printf "\\fB%s\\fR%s", roff(replace(flags[c, i], " ", ", ")), value[c, i] == "" ? "" : " "
    print "\\fI" roff(value[c, i]) "\\fR"
    print roff(about[c, i])
  }
}

# Indented lines are examples, which are left as they stand.
function print_footer(c,    lines, count, i) {
  count = split(footer[c], lines, "\n")
  for (i = 1; i <= count; ++i) {
    if (lines[i] ~ /^ /) print ".EX\n" roff(lines[i]) "\n.EE"
    else if (lines[i] != "") print (lines[i - 1] ~ /^$|\.$/ ? ".PP\n" : "") roff(lines[i])
  }
}

BEGIN {
  (run(path[1]) " --version") | getline version
  print ".TH HEADRACE 1 \"\" \"" version "\" \"User Commands\""
  print ".nh\n.ad l"
  print ".SH NAME\nheadrace \\- " purpose[1]
  print ".SH SYNOPSIS\n.nf"
  for (c = 1; c <= commands; ++c)
    if (children(c) == "") print roff(usage[c])
  print ".fi\n.SH OPTIONS\nEvery command takes these."
  print_items(1)
  print ".SH COMMANDS"
  for (c = 2; c <= commands; ++c) {
    print ".SS " roff(path[c]) "\n" roff(purpose[c])
    print_items(c)
    print_footer(c)
  }
  print ".SH NOTES"
  print_footer(1)
  print ".SH SEE ALSO\nThe full manual is in \\fIshare/doc/headrace/docs\\fR, under the same prefix as the command."
}
