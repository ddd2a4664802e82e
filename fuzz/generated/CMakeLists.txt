# The generated games, and the program that plays them. docs/testing.md describes them.
file(GLOB game_sources CONFIGURE_DEPENDS game/*.c)
retick_add_game(generated ${game_sources})
target_link_libraries(generated-game PRIVATE m)

add_library(generated-play STATIC play.c)
target_link_libraries(generated-play PUBLIC retick-generate retick-replay)
target_compile_definitions(generated-play PUBLIC GENERATED_GAME="$<TARGET_FILE:generated-game>")
add_dependencies(generated-play generated-game)
retick_use_harness(generated-play)

add_executable(generated-games main.c shrink_game.c)
target_link_libraries(generated-games PRIVATE generated-play retick-shrink retick-script)
set_target_properties(generated-games PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
retick_host_games(generated-games)
retick_use_harness(generated-games)

add_test(NAME generated
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/slice.sh $<TARGET_FILE:generated-games>)

retick_add_game(generated-faulty ${game_sources} tests/lost_removal.c)
target_link_libraries(generated-faulty-game PRIVATE m)
target_link_options(generated-faulty-game PRIVATE LINKER:--wrap=rtk_remove_type)
add_test(NAME generated-shrinking COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/shrinking.sh
  $<TARGET_FILE:generated-games> $<TARGET_FILE:generated-faulty-game> $<TARGET_FILE:retick>)
set_tests_properties(generated-shrinking PROPERTIES LABELS once)
