pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(retick-checks STATIC
  audience.c epochs.c
  checks.c digest.c game_copy.c handlers.c hashes.c ignored.c ledger_commands.c ledger_events.c
  ledger_resources.c ledger_server_events.c lifecycle.c liveness.c mismatch.c nans.c
  reach.c reference.c)
target_link_libraries(retick-checks
  PUBLIC retick-adapter retick-core retick-netsim retick-run retick-sandbox
  PRIVATE PkgConfig::XXHASH m)
retick_strict(retick-checks)

# Lets a program load games, which link to nothing and find the whole runtime in it.
function(retick_host_games target)
  set_target_properties(${target} PROPERTIES
    ENABLE_EXPORTS ON LINK_LIBRARY_OVERRIDE_retick-core WHOLE_ARCHIVE)
endfunction()

# The checks are tested on real runs, so their tests stand on the cluster.
if(RETICK_TESTS)
  add_library(vault-game MODULE tests/vault.c)
  set_target_properties(vault-game PROPERTIES PREFIX "" OUTPUT_NAME vault)
  target_include_directories(vault-game PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_options(vault-game PRIVATE -g -ffp-contract=off)
  retick_strict(vault-game)

  retick_add_tests(checks SOURCES tests/checks_test.c LIBRARIES cluster-rig)
  retick_host_games(checks-tests)
endif()
