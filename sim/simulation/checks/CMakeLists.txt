retick_folder_library(retick-game)

# The checks are tested on notes that the tests write, and on real runs of the cluster.
if(RETICK_TESTS)
  foreach(version 1 2)
    add_library(vault-${version}-game MODULE tests/vault.c)
    set_target_properties(vault-${version}-game PROPERTIES PREFIX "" OUTPUT_NAME vault-${version})
    target_include_directories(vault-${version}-game PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
    target_compile_definitions(vault-${version}-game PRIVATE VERSION=${version})
    target_compile_options(vault-${version}-game PRIVATE -g -ffp-contract=off)
    retick_strict(vault-${version}-game)
  endforeach()

  # The first of the driver's games is declared by the test program. The others are adapters.
  add_library(stub-game MODULE tests/stub.c)
  add_library(gauge-game MODULE tests/gauge.c)
  add_library(described-gauge-game MODULE tests/gauge.c)
  target_compile_definitions(gauge-game PRIVATE DESCRIBES=0)
  target_compile_definitions(described-gauge-game PRIVATE DESCRIBES=1)
  foreach(game stub-game gauge-game described-gauge-game)
    target_include_directories(${game} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
    target_compile_options(${game} PRIVATE -fno-sanitize=all)
    retick_strict(${game})
  endforeach()

  retick_add_tests(checks
    SOURCES tests/driver.c tests/editable.c tests/intercept.c
      tests/audience_test.c tests/authority_test.c tests/checks_test.c tests/commands_test.c
      tests/epochs_test.c tests/events_test.c tests/handlers_test.c tests/hashes_test.c
      tests/lifecycle_test.c tests/liveness_test.c tests/machines_test.c tests/nans_test.c
      tests/pacing_test.c tests/reach_test.c tests/reference_test.c
    LIBRARIES cluster-rig)
  target_compile_options(checks-tests PRIVATE -O0) # optimizing would take longer than it saves
  target_link_options(checks-tests PRIVATE LINKER:--wrap=checks_note LINKER:--wrap=rtk_world_get)
  add_dependencies(checks-tests vault-1-game stub-game gauge-game described-gauge-game)
  target_compile_definitions(checks-tests PRIVATE
    VAULT_GAME="$<TARGET_FILE:vault-1-game>" STUB_GAME="$<TARGET_FILE:stub-game>"
    GAUGE_GAME="$<TARGET_FILE:gauge-game>"
    DESCRIBED_GAUGE_GAME="$<TARGET_FILE:described-gauge-game>")
  retick_host_games(checks-tests)

  add_library(pointers-game MODULE tests/pointers.c)
  set_target_properties(pointers-game PROPERTIES PREFIX "" OUTPUT_NAME pointers)
  target_include_directories(pointers-game PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_options(pointers-game PRIVATE -g -fno-sanitize=all)
  retick_strict(pointers-game)

  retick_add_tests(misuse SOURCES tests/misuse_test.c ${TERMINAL})
  add_dependencies(misuse-tests retick pointers-game)
  target_compile_definitions(misuse-tests PRIVATE POINTERS_GAME="$<TARGET_FILE:pointers-game>"
    PROGRAM_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
endif()
