retick_folder_library(retick-cluster)

function(generate_test_game name source)
  add_library(generate-${name} MODULE tests/${source})
  set_target_properties(generate-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  target_include_directories(generate-${name} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_definitions(generate-${name} PRIVATE ${ARGN})
  target_compile_options(generate-${name} PRIVATE -g)
  retick_strict(generate-${name})
  add_dependencies(generate-games generate-${name})
endfunction()

if(RETICK_TESTS)
  retick_add_tests(generate
    SOURCES tests/command_test.c tests/devices_test.c tests/profile_test.c ${TERMINAL}
    LIBRARIES retick-generate)
  add_dependencies(generate-tests retick outpost-game sparkler-game)
  target_compile_definitions(generate-tests PRIVATE GAME_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
    PROGRAM_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
  # The tests of shrinking and fuzzing use these games too.
  add_custom_target(generate-games)
  add_dependencies(generate-tests generate-games)
  generate_test_game(orders orders.c)
  generate_test_game(bells ../../replay/tests/bells.c)
  generate_test_game(panel panel.c)
  generate_test_game(shop shop.c)
  generate_test_game(solo duel.c PLAYERS=1 FLAGS=0 WITH_BOT=0)
  generate_test_game(duel duel.c PLAYERS=2 FLAGS=0 WITH_BOT=0)
  generate_test_game(fast duel.c PLAYERS=2 FLAGS=0 WITH_BOT=0 TICK_RATE=1000)
  generate_test_game(menu duel.c PLAYERS=2 FLAGS=RTK_LOCAL_SAVES WITH_BOT=1)
  generate_test_game(fixed duel.c PLAYERS=4 FLAGS=RTK_FIXED_ROSTER WITH_BOT=0)
endif()
