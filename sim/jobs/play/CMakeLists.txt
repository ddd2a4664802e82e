retick_folder_library(retick-generate retick-replay retick-udp)

if(RETICK_TESTS)
  retick_add_tests(play SOURCES tests/play_test.c ${TERMINAL})
  add_executable(host_loop ${PROJECT_SOURCE_DIR}/core/udp/example/host_loop.c tests/window.c
    ${PROJECT_SOURCE_DIR}/scenarios/games/pong.c)
  target_link_libraries(host_loop PRIVATE retick::udp)
  retick_strict(host_loop)
  add_dependencies(play-tests host_loop)
  target_compile_definitions(play-tests PRIVATE
    PROGRAM_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
endif()
