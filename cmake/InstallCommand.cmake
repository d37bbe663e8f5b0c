# The command, with a manual page and shell completions that are made from its own --help.

install(TARGETS headrace)

set(headrace_help_files "")
# `form` names a script in packaging/help. The folders to install into follow.
function(headrace_from_help form file)
  set(scripts ${PROJECT_SOURCE_DIR}/packaging/help/read.awk ${PROJECT_SOURCE_DIR}/packaging/help/${form}.awk)
  list(TRANSFORM scripts PREPEND "-f;" OUTPUT_VARIABLE flags)
  set(output ${headrace_staging}/${file})
  add_custom_command(OUTPUT ${output}
    COMMAND env HEADRACE=$<TARGET_FILE:headrace> awk ${flags} > ${output}
    DEPENDS headrace ${scripts} VERBATIM)
  foreach(folder IN LISTS ARGN)
    install(FILES ${output} DESTINATION ${folder})
  endforeach()
  set(headrace_help_files ${headrace_help_files} ${output} PARENT_SCOPE)
endfunction()

set(headrace_data ${CMAKE_INSTALL_DATAROOTDIR})
headrace_from_help(man headrace.1 ${CMAKE_INSTALL_MANDIR}/man1)
headrace_from_help(bash headrace.bash ${headrace_data}/bash-completion/completions)
headrace_from_help(fish headrace.fish ${headrace_data}/fish/vendor_completions.d)
# Debian's zsh looks in the first under /usr/local, and only in the second under /usr.
headrace_from_help(zsh _headrace ${headrace_data}/zsh/site-functions ${headrace_data}/zsh/vendor-completions)
add_custom_target(headrace_help ALL DEPENDS ${headrace_help_files})
