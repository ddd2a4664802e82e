retick_folder_library(retick-cluster)

function(search_game name source)
  add_library(search-${name} MODULE tests/${source})
  set_target_properties(search-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  target_include_directories(search-${name} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_definitions(search-${name} PRIVATE ${ARGN})
  target_compile_options(search-${name} PRIVATE -g)
  retick_strict(search-${name})
  add_dependencies(search-tests search-${name})
endfunction()

if(RETICK_TESTS)
  retick_add_tests(search SOURCES tests/command_test.c tests/plans_test.c ${TERMINAL}
    LIBRARIES retick-shrink retick-script)
  retick_host_games(search-tests)
  add_dependencies(search-tests retick vault-1-game)
  target_compile_definitions(search-tests PRIVATE GAME_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
    VAULT_GAME="$<TARGET_FILE:vault-1-game>"
    PROGRAM_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
  search_game(orders orders.c)
  search_game(bells ../../replay/tests/bells.c)
  search_game(panel panel.c)
  target_sources(search-tests PRIVATE tests/devices_test.c)
  search_game(solo duel.c PLAYERS=1 FLAGS=0 WITH_BOT=0)
  search_game(duel duel.c PLAYERS=2 FLAGS=0 WITH_BOT=0)
  search_game(menu duel.c PLAYERS=2 FLAGS=RTK_LOCAL_SAVES WITH_BOT=1)
  search_game(fixed duel.c PLAYERS=4 FLAGS=RTK_FIXED_ROSTER WITH_BOT=0)
endif()
