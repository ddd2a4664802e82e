# The game and the baseline get the same flags.
set_source_files_properties(swarm.c swarm_game.c baseline.c PROPERTIES
  COMPILE_OPTIONS "-O3;-mavx2;-ffp-contract=off")

add_library(swarm-game MODULE swarm.c swarm_game.c)
set_target_properties(swarm-game PROPERTIES PREFIX "" OUTPUT_NAME swarm)
target_include_directories(swarm-game PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
retick_strict(swarm-game)

add_library(fog-game MODULE fog.c)
set_target_properties(fog-game PROPERTIES PREFIX "" OUTPUT_NAME fog)
target_include_directories(fog-game PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
target_compile_options(fog-game PRIVATE -ffp-contract=off)
retick_strict(fog-game)

foreach(name realm realm-faulty)
  add_library(${name}-game MODULE realm.c)
  set_target_properties(${name}-game PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  target_include_directories(${name}-game PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_options(${name}-game PRIVATE -g)
  retick_strict(${name}-game)
endforeach()
target_compile_definitions(realm-faulty-game PRIVATE FAULTY_SAVES=1)

add_executable(retick-bench
  baseline.c containers.c lockstep.c main.c matches.c programs.c swarm.c swarm_game.c timing.c worlds.c)
target_link_libraries(retick-bench PRIVATE retick-generate PkgConfig::JANSSON)
target_compile_definitions(retick-bench PRIVATE RETICK_PROGRAM="$<TARGET_FILE:retick>"
  SWARM_GAME="$<TARGET_FILE:swarm-game>" ARENA_GAME="$<TARGET_FILE:arena-game>"
  FOG_GAME="$<TARGET_FILE:fog-game>"
  REALM_GAME="$<TARGET_FILE:realm-game>" FAULTY_REALM_GAME="$<TARGET_FILE:realm-faulty-game>")
add_dependencies(retick-bench
  retick swarm-game fog-game realm-game realm-faulty-game arena-game pong-game)
set_target_properties(retick-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
retick_host_games(retick-bench)
retick_strict(retick-bench)

if(RETICK_TESTS)
  add_test(NAME bench COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/trial.sh
    $<TARGET_FILE:retick-bench> ${PROJECT_SOURCE_DIR}/docs/benchmarks.md)
  set_tests_properties(bench PROPERTIES SKIP_RETURN_CODE 77)
endif()
