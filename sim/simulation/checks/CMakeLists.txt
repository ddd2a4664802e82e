retick_folder_library(retick-game)

# The checks are tested on real runs, so their tests use the cluster.
if(RETICK_TESTS)
  foreach(version 1 2)
    add_library(vault-${version}-game MODULE tests/vault.c)
    set_target_properties(vault-${version}-game PROPERTIES PREFIX "" OUTPUT_NAME vault-${version})
    target_include_directories(vault-${version}-game PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
    target_compile_definitions(vault-${version}-game PRIVATE VERSION=${version})
    target_compile_options(vault-${version}-game PRIVATE -g -ffp-contract=off)
    retick_strict(vault-${version}-game)
  endforeach()

  retick_add_tests(checks
    SOURCES tests/authority_test.c tests/checks_test.c tests/intercept.c
    LIBRARIES cluster-rig)
  target_link_options(checks-tests PRIVATE LINKER:--wrap=checks_note)
  add_dependencies(checks-tests vault-1-game)
  target_compile_definitions(checks-tests PRIVATE VAULT_GAME="$<TARGET_FILE:vault-1-game>")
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
