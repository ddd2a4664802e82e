add_replay_game(vault vault_game.c VERSION=1 STRIDE=1)
add_replay_game(vault-changed vault_game.c VERSION=1 STRIDE=2)
add_replay_game(vault-2 vault_game.c VERSION=2 STRIDE=2)

retick_add_tests(traced-authority
  SOURCES authority_test.c shipped.c vault_game.c ${TERMINAL}
  LIBRARIES retick-replay)
add_dependencies(traced-authority-tests retick replay-vault replay-vault-changed replay-vault-2)
target_compile_definitions(traced-authority-tests PRIVATE PROGRAM_FOLDER="${PROJECT_BINARY_DIR}"
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" GAME_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
