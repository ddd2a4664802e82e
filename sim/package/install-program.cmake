# Installs the program and the files that it looks for, as sim/foundation/base/own_files.c expects them.
install(TARGETS retick EXPORT retick)

# The games on Chipmunk2D are left out, or every user would need that library.
foreach(name pong arena puppets heist outpost cards tug)
  if(RETICK_SAMPLES AND TARGET ${name}-game)
    install(TARGETS ${name}-game DESTINATION ${CMAKE_INSTALL_LIBDIR}/retick/games)
  endif()
endforeach()

# What retick matrix compiles for other targets.
set(no_build_files PATTERN tests EXCLUDE PATTERN CMakeLists.txt EXCLUDE)
install(DIRECTORY core DESTINATION ${data_folder}/source ${no_build_files})

# The manual links to the samples and to core/.
install(DIRECTORY scenarios TYPE DOC ${no_build_files} PATTERN *.sh EXCLUDE)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_DATADIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_DOCDIR}
  OUTPUT_VARIABLE manual_to_data)
set(made ${PROJECT_BINARY_DIR}/to-install)
file(MAKE_DIRECTORY ${made})
file(CREATE_LINK ${manual_to_data}/retick/source/core ${made}/core SYMBOLIC)
install(FILES ${made}/core TYPE DOC)

add_custom_command(OUTPUT ${made}/retick.1 ${made}/retick ${made}/_retick
  COMMAND retick generate man > ${made}/retick.1
  COMMAND retick generate bash > ${made}/retick
  COMMAND retick generate zsh > ${made}/_retick
  DEPENDS retick COMMENT "Generating the man page and completion" VERBATIM)
add_custom_target(retick-generated ALL DEPENDS ${made}/retick.1 ${made}/retick ${made}/_retick)
install(FILES ${made}/retick.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${made}/retick DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${made}/_retick DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
