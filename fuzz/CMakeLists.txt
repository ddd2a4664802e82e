# The libFuzzer targets for Retick's own parsers. docs/testing.md describes them.
set(rig ${PROJECT_SOURCE_DIR}/core/tests/rig)
set(sim ${PROJECT_SOURCE_DIR}/sim)

add_library(fuzz-support STATIC
  support/games.c support/fake_peer.c support/target.c
  ${rig}/dyn_model.c ${rig}/full_game.c ${rig}/kinds.c ${rig}/model.c ${rig}/testbed.c)
target_include_directories(fuzz-support PUBLIC . ../core ../core/tests)
target_link_libraries(fuzz-support PUBLIC retick-core)
retick_use_harness(fuzz-support)

# Tracing comparisons, most of them the sanitizer's own, takes half of the runtime's time. The
# targets supply the magic numbers that it would find.
foreach(library retick-core fuzz-support)
  target_compile_options(${library} PRIVATE -fno-sanitize-coverage=trace-cmp)
endforeach()

add_custom_target(fuzz-targets)
add_custom_target(fuzz-seeds)

# add_fuzz_target(NAME RUNS count [SOURCES ...] [LIBRARIES ...]). RUNS is how long the tests fuzz.
function(add_fuzz_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" RUNS "SOURCES;LIBRARIES")
  add_executable(fuzz-${name} targets/${name}.c ${arg_SOURCES})
  target_link_libraries(fuzz-${name} PRIVATE fuzz-support ${arg_LIBRARIES})
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  retick_strict(fuzz-${name})
  add_dependencies(fuzz-targets fuzz-${name})

  set(seeds ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  add_custom_target(fuzz-${name}-seeds
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${seeds}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${seeds}
    COMMAND fuzz-${name} --write-seeds=${seeds})
  add_dependencies(fuzz-seeds fuzz-${name}-seeds)

  add_test(NAME fuzz-${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/soak.sh ${PROJECT_BINARY_DIR} --runs ${arg_RUNS} ${name})
  set_tests_properties(fuzz-${name} PROPERTIES LABELS fuzz TIMEOUT 600)
endfunction()

add_fuzz_target(server RUNS 1000)
add_fuzz_target(client RUNS 1000)
add_fuzz_target(world RUNS 3000)
add_fuzz_target(steps RUNS 1000)
add_fuzz_target(model RUNS 1000)
add_fuzz_target(udp RUNS 500 LIBRARIES retick-udp)

# From the harness's upper layers these two take single files, to avoid building all the rest.
add_fuzz_target(trace RUNS 1000
  SOURCES ${sim}/simulation/cluster/run_metadata.c
  LIBRARIES retick-netsim retick-model)
add_fuzz_target(text RUNS 30000
  SOURCES ${sim}/execution/game/mask.c ${sim}/plans/replay/cells.c ${sim}/plans/replay/input_log.c
  LIBRARIES retick-netsim retick-debuginfo retick-udp)

add_custom_target(fuzz-parsers DEPENDS
  fuzz-server fuzz-client fuzz-world fuzz-steps fuzz-model fuzz-trace fuzz-text fuzz-udp)

# It needs one more build of the whole harness, which CI has no time for.
add_fuzz_target(generated RUNS 12 LIBRARIES generated-play)
set_property(TEST fuzz-generated APPEND PROPERTY LABELS long)
retick_host_games(fuzz-generated)
