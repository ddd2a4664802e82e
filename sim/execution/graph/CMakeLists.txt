retick_folder_library(retick-sandbox)

if(RETICK_TESTS)
  add_subdirectory(tests)
endif()
