pkg_check_modules(ADAPTER_NEEDS REQUIRED IMPORTED_TARGET libdw libelf libxxhash)

add_library(retick-adapter STATIC
  byte_buffer.c debug_types.c host.c layout.c layout_read.c loads.c mask.c open.c pointers.c saves.c
  witness.c wrapper.c
  savediff/altered_saves.c savediff/delta_log.c savediff/harmless.c savediff/memory_copies.c
  savediff/recording.c savediff/replica.c savediff/suspects.c savediff/timestamps.c
  savediff/tracker.c savediff/verdict.c)
target_link_libraries(retick-adapter
  PUBLIC retick-core retick-run retick-sandbox
  PRIVATE PkgConfig::ADAPTER_NEEDS m)
retick_strict(retick-adapter)

if(RETICK_TESTS)
  add_subdirectory(tests)
endif()
