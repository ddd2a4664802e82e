pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(retick-run STATIC
  game_path.c heartbeat.c identity.c memory.c outcome.c pool.c reply.c suggest.c worker.c)
target_link_libraries(retick-run PRIVATE retick-netsim PkgConfig::XXHASH)
retick_strict(retick-run)

retick_add_tests(run
  SOURCES tests/game_path_test.c tests/identity_test.c tests/pool_test.c tests/reply_test.c
  LIBRARIES retick-run)
if(RETICK_TESTS)
  # Stands for a bundled game, beside the test program.
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/games/arena.so "")
  target_compile_definitions(run-tests PRIVATE TEST_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
endif()
