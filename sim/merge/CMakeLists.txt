target_sources(retick-cli PRIVATE files.c merge_command.c)

function(decay_game name)
  add_library(decay-${name} MODULE tests/decay.c)
  set_target_properties(decay-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  target_include_directories(decay-${name} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_definitions(decay-${name} PRIVATE ${ARGN})
  target_compile_options(decay-${name} PRIVATE -g)
  retick_strict(decay-${name})
  add_dependencies(ci-tests decay-${name})
endfunction()

if(RETICK_TESTS)
  retick_add_tests(ci SOURCES
    tests/examples_test.c tests/known_test.c tests/merge_test.c ../cli/tests/terminal.c)
  add_dependencies(ci-tests retick retick-with-fake-scripts)
  # In these tests "retick" has fake scripts, and "$REAL" is the real program.
  target_compile_definitions(ci-tests PRIVATE
    PROGRAM_FOLDER="$<TARGET_FILE_DIR:retick-with-fake-scripts>" REAL_PROGRAM="$<TARGET_FILE:retick>"
    GAME_FOLDER="${CMAKE_CURRENT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

  decay_game(one LATE_DESYNC=0 CRASH=0 MANY=0)
  decay_game(two LATE_DESYNC=1 CRASH=0 MANY=0)
  decay_game(crash LATE_DESYNC=0 CRASH=1 MANY=0)
  decay_game(many LATE_DESYNC=0 CRASH=0 MANY=1)
endif()
