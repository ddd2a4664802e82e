retick_folder_library(retick-game)

if(RETICK_TESTS)
  add_subdirectory(tests)
endif()
