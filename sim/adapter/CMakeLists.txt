pkg_check_modules(ADAPTER_NEEDS REQUIRED IMPORTED_TARGET libdw libelf libxxhash)

add_library(retick-adapter STATIC
  debug_types.c film.c host.c judge.c laboratory.c layout.c layout_read.c loads.c mask.c open.c
  pointers.c saves.c starts.c witness.c wrapper.c)
target_link_libraries(retick-adapter
  PUBLIC retick-core retick-run retick-sandbox
  PRIVATE PkgConfig::ADAPTER_NEEDS)
retick_strict(retick-adapter)

if(RETICK_TESTS)
  add_subdirectory(tests)
endif()
