pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

include(GNUInstallDirs)
file(RELATIVE_PATH to_prefix /prefix/${CMAKE_INSTALL_BINDIR} /prefix)
foreach(folder BINDIR LIBDIR INCLUDEDIR DATADIR)
  if(IS_ABSOLUTE "${CMAKE_INSTALL_BINDIR}")
    set(from_program_${folder} "${CMAKE_INSTALL_FULL_${folder}}")
  else()
    cmake_path(APPEND to_prefix "${CMAKE_INSTALL_${folder}}" OUTPUT_VARIABLE from_program_${folder})
  endif()
endforeach()
configure_file(layout.h.in run/layout.h @ONLY ESCAPE_QUOTES)

add_library(retick-run STATIC
  game_path.c heartbeat.c id_words.c identity.c memory.c outcome.c own_files.c pool.c reply.c
  silence.c suggest.c worker.c)
target_include_directories(retick-run PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(retick-run PRIVATE retick-netsim PkgConfig::XXHASH)
retick_strict(retick-run)

retick_add_tests(run
  SOURCES tests/game_path_test.c tests/identity_test.c tests/pool_test.c tests/reply_test.c
  LIBRARIES retick-run)
if(RETICK_TESTS)
  # These stand for a bundled game, beside the test program, and for a project's games.
  foreach(game games/arena build/games/arena build/games/mine)
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${game}.so "")
  endforeach()
  target_compile_definitions(run-tests PRIVATE TEST_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
endif()
