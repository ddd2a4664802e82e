pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(retick-checks STATIC
  checks.c digest.c game_copy.c handlers.c hashes.c ledger_commands.c ledger_events.c
  ledger_resources.c ledger_server_events.c lifecycle.c liveness.c mismatch.c reach.c reference.c)
target_link_libraries(retick-checks
  PUBLIC retick-core retick-netsim retick-run retick-sandbox
  PRIVATE PkgConfig::XXHASH)
retick_strict(retick-checks)
