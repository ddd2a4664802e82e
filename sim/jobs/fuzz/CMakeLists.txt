# libFuzzer isn't linked here: the command takes it from the installed clang when it runs.
retick_folder_library(retick-generate)

if(NOT RETICK_TESTS)
  return()
endif()

foreach(version 1 2)
  add_library(fuzz-traps-${version} MODULE tests/traps.c)
  set_target_properties(fuzz-traps-${version} PROPERTIES PREFIX "" OUTPUT_NAME traps-${version})
  target_include_directories(fuzz-traps-${version} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_definitions(fuzz-traps-${version} PRIVATE VERSION=${version})
  target_compile_options(fuzz-traps-${version} PRIVATE -g -fno-builtin -fno-sanitize=all)
  retick_strict(fuzz-traps-${version})
endforeach()

retick_add_tests(moves SOURCES tests/moves_test.c tests/guidance_test.c LIBRARIES retick-fuzz)
retick_host_games(moves-tests)
retick_add_tests(fuzz SOURCES tests/command_test.c ${TERMINAL})
retick_add_tests(deep SOURCES tests/deep_test.c ${TERMINAL})
set_tests_properties(deep PROPERTIES LABELS "once;long")
find_program(RETICK_CLANG clang)
if(NOT RETICK_CLANG)
  set_tests_properties(fuzz deep PROPERTIES DISABLED ON)
endif()
add_dependencies(fuzz-tests retick)
add_dependencies(deep-tests retick deep)
foreach(tests moves-tests fuzz-tests deep-tests)
  add_dependencies(${tests} fuzz-traps-1 fuzz-traps-2 generate-games
    vault-1-game arena-game)
  target_compile_definitions(${tests} PRIVATE PROGRAM_FOLDER="${PROJECT_BINARY_DIR}"
    SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" VAULT_GAME="$<TARGET_FILE:vault-1-game>")
endforeach()
