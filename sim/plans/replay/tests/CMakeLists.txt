function(add_replay_game name source)
  add_library(replay-${name} MODULE ${source})
  set_target_properties(replay-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  target_include_directories(replay-${name} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_options(replay-${name} PRIVATE -g -fno-sanitize=all)
  target_link_options(replay-${name} PRIVATE -fno-sanitize=all)
  target_compile_definitions(replay-${name} PRIVATE ${ARGN})
endfunction()

add_replay_game(bells bells.c)
add_replay_game(counters counters.c)
add_replay_game(tally tally_game.c)
add_replay_game(wider-tally tally_game.c WITH_ANOTHER_FIELD)

add_executable(own-netcode own_netcode.c counters.c)
target_link_libraries(own-netcode PRIVATE retick-core)

retick_add_tests(replay
  SOURCES commands_test.c fidelity_test.c import_test.c ${TERMINAL}
  LIBRARIES retick-replay retick-generate)
retick_host_games(replay-tests)
add_dependencies(replay-tests
  retick arena-game pong-game own-netcode replay-bells replay-counters
  replay-tally replay-wider-tally)
target_compile_definitions(replay-tests PRIVATE
  IS_SLOW=$<BOOL:${RETICK_SANITIZE}>
  ARENA_GAME="$<TARGET_FILE:arena-game>" TEST_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
  PROGRAM_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
