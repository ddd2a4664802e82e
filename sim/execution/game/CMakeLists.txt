retick_folder_library(retick-model retick-graph retick-values)

if(RETICK_TESTS)
  add_subdirectory(tests)
endif()
