retick_folder_library(retick-diagnose retick-generate)

if(RETICK_TESTS)
  retick_add_tests(shrink SOURCES tests/command_test.c tests/round_trip_test.c ${TERMINAL}
    LIBRARIES retick-shrink retick-script)
  retick_host_games(shrink-tests)
  add_dependencies(shrink-tests retick generate-games vault-1-game)
  target_compile_definitions(shrink-tests PRIVATE
    GAME_FOLDER="${PROJECT_BINARY_DIR}/sim/plans/generate" VAULT_GAME="$<TARGET_FILE:vault-1-game>"
    PROGRAM_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
endif()
