# The command, with a manual page and shell completions that it writes from its grammar.

install(TARGETS headrace)

set(headrace_help_files "")
# The folders to install into follow.
function(headrace_help_file form file)
  set(output ${headrace_staging}/${file})
  add_custom_command(OUTPUT ${output} COMMAND headrace --help-as ${form} > ${output} DEPENDS headrace VERBATIM)
  foreach(folder IN LISTS ARGN)
    install(FILES ${output} DESTINATION ${folder})
  endforeach()
  set(headrace_help_files ${headrace_help_files} ${output} PARENT_SCOPE)
endfunction()

set(headrace_data ${CMAKE_INSTALL_DATAROOTDIR})
headrace_help_file(man headrace.1 ${CMAKE_INSTALL_MANDIR}/man1)
headrace_help_file(bash headrace.bash ${headrace_data}/bash-completion/completions)
headrace_help_file(fish headrace.fish ${headrace_data}/fish/vendor_completions.d)
# Debian's zsh looks in the first under /usr/local, and only in the second under /usr.
headrace_help_file(zsh _headrace ${headrace_data}/zsh/site-functions ${headrace_data}/zsh/vendor-completions)
add_custom_target(headrace_help ALL DEPENDS ${headrace_help_files})
