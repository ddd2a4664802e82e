retick_folder_library(retick-cluster)

if(RETICK_TESTS)
  add_subdirectory(tests)
  add_subdirectory(tests/authority)
endif()
