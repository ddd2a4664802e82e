add_library(retick-replay STATIC
  compare.c history.c import.c input_log.c judge.c parting.c rebuilds.c replay.c
  paired_saves.c saved_run.c situation.c stored_worlds.c)
target_link_libraries(retick-replay PUBLIC retick-cluster)
retick_strict(retick-replay)

if(RETICK_TESTS)
  add_subdirectory(tests)
  add_subdirectory(tests/authority)
endif()
