retick_folder_library(retick-replay retick-vm)

if(RETICK_TESTS)
  enable_language(CXX)
  # The games are built as users build theirs. They have faults on purpose, so no sanitizer is let in.
  foreach(name orbit drift market quarry quarry-lockstep cellar attic attic-tuned depot depot-typed
      warren muster)
    string(REGEX REPLACE "-(lockstep|typed|tuned)$" "" source ${name})
    file(GLOB source tests/${source}.c tests/${source}.cpp)
    add_library(diagnose-${name} MODULE ${source})
    set_target_properties(diagnose-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
      COMPILE_OPTIONS "-g;-O1;-ffp-contract=off" LINK_OPTIONS "")
    target_include_directories(diagnose-${name} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
    target_link_libraries(diagnose-${name} PRIVATE m)
    list(APPEND games diagnose-${name})
  endforeach()
  target_compile_definitions(diagnose-depot-typed PRIVATE TYPED)
  target_compile_definitions(diagnose-quarry-lockstep PRIVATE LOCKSTEP=1)
  target_compile_options(diagnose-warren PRIVATE -O0)
  target_compile_options(diagnose-attic PRIVATE -O0 -w)
  target_compile_options(diagnose-attic-tuned PRIVATE -O2 -D_FORTIFY_SOURCE=2 -w)

  retick_add_tests(diagnose
    SOURCES tests/addresses_test.c
      tests/causes_test.c tests/commands_test.c tests/memory_test.c tests/resources_test.c
      tests/carriers_test.c tests/threads_test.c
      ${TERMINAL}
    LIBRARIES retick-diagnose retick-generate)
  retick_host_games(diagnose-tests)
  add_dependencies(diagnose-tests retick ${games})
  target_compile_definitions(diagnose-tests PRIVATE GAME_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
    PROGRAM_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
endif()
