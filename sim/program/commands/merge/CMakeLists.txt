function(ci_game source name)
  add_library(ci-${name} MODULE tests/${source})
  set_target_properties(ci-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  target_include_directories(ci-${name} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_definitions(ci-${name} PRIVATE ${ARGN})
  target_compile_options(ci-${name} PRIVATE -g)
  retick_strict(ci-${name})
  add_dependencies(ci-tests ci-${name})
endfunction()

if(RETICK_TESTS)
  retick_add_tests(ci SOURCES
    tests/examples_test.c tests/ids_test.c tests/known_test.c tests/merge_test.c
    tests/seeds_test.c tests/stale_test.c ${TERMINAL})
  add_dependencies(ci-tests retick retick-with-fake-scripts)
  # In these tests "retick" has fake scripts, and "$REAL" is the real program.
  target_compile_definitions(ci-tests PRIVATE
    PROGRAM_FOLDER="$<TARGET_FILE_DIR:retick-with-fake-scripts>" REAL_PROGRAM="$<TARGET_FILE:retick>"
    GAME_FOLDER="${CMAKE_CURRENT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

  ci_game(decay.c one LATE_DESYNC=0 CRASH=0 MANY=0)
  ci_game(decay.c two LATE_DESYNC=1 CRASH=0 MANY=0)
  ci_game(decay.c crash LATE_DESYNC=0 CRASH=1 MANY=0)
  ci_game(decay.c many LATE_DESYNC=0 CRASH=0 MANY=1)
  ci_game(mill.c mill)
  ci_game(mill.c mill-moved MOVED)
endif()
