if(NOT RETICK_TESTS)
  return()
endif()
enable_language(CXX)

add_library(core-rig OBJECT rig/network.c rig/rig.c rig/blank_game.c)
target_link_libraries(core-rig PUBLIC retick-core PkgConfig::CRITERION m)
target_include_directories(core-rig PUBLIC . ..)
retick_warn(core-rig)

retick_add_tests(core
  SOURCES
    rig/full_game.c rig/kinds.c rig/model.c rig/testbed.c
    cpp_game.cpp cpp_idioms.cpp
    test_blending.c test_changes.c test_containers.c test_cpp.c test_datagrams.c test_fields.c
    test_frames.c test_handles.c test_hash.c test_local_data.c test_local_world.c test_math.c
    test_memory.c test_misuse.c test_model.c test_refs.c test_refusals.c test_server_phase.c
    test_smoothing.c test_snapshots.c test_systems.c test_verified.c test_views.c
    test_adapter.c test_audiences.c test_connections.c test_encodings.c test_hostile.c
    test_hot_reload.c test_migration.c test_owner_state.c test_server_code.c
    test_counters.c test_limits.c test_playback.c test_match_memory.c test_pages.c test_secrets.c
  LIBRARIES core-rig)
set_target_properties(core-tests PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF)

add_test(NAME core-sides
  COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_C_COMPILER} -P ${CMAKE_CURRENT_SOURCE_DIR}/sides.cmake)

retick_add_tests(trace SOURCES test_trace.c LIBRARIES retick-core)
target_include_directories(trace-tests PRIVATE ..)

# Reaching some limits takes a gigabyte.
retick_add_tests(bounds SOURCES test_bounds.c LIBRARIES core-rig)
set_tests_properties(bounds PROPERTIES LABELS once COST 60)
