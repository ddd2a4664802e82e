retick_folder_library(retick-checks retick-savediff)

if(RETICK_TESTS)
  add_library(chaos-game MODULE tests/chaos.c)
  target_include_directories(chaos-game PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_options(chaos-game PRIVATE -g -ffp-contract=off)
  retick_strict(chaos-game)

  add_library(cluster-rig STATIC tests/rig.c)
  add_dependencies(cluster-rig chaos-game)
  target_compile_definitions(cluster-rig PRIVATE CHAOS_GAME="$<TARGET_FILE:chaos-game>")
  target_link_libraries(cluster-rig PUBLIC retick-cluster PkgConfig::CRITERION)

  retick_add_tests(cluster
    SOURCES tests/actions_test.c tests/cluster_test.c tests/histories_test.c tests/machine_test.c
    LIBRARIES cluster-rig)
  target_compile_definitions(cluster-tests PRIVATE
    HISTORIES=$<IF:$<BOOL:${RETICK_SANITIZE}>,100,1000>)
  retick_host_games(cluster-tests)
endif()
