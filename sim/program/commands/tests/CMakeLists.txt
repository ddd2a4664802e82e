function(ci_game source name)
  add_library(ci-${name} MODULE ${source})
  set_target_properties(ci-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  target_include_directories(ci-${name} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_definitions(ci-${name} PRIVATE ${ARGN})
  target_compile_options(ci-${name} PRIVATE -g)
  retick_strict(ci-${name})
  add_dependencies(ci-tests ci-${name})
endfunction()

retick_add_tests(ci SOURCES
  examples_test.c ids_test.c known_test.c merge_test.c
  seeds_test.c stale_test.c ${TERMINAL})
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

retick_add_tests(init SOURCES first_steps_test.c generate_test.c init_test.c ${TERMINAL})
add_dependencies(init-tests retick cards-game heist-game)
target_compile_definitions(init-tests PRIVATE
  PROGRAM_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
