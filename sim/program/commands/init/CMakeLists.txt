file(GLOB_RECURSE templates templates/*)
set_source_files_properties(project.c TARGET_DIRECTORY retick-program PROPERTIES
  COMPILE_DEFINITIONS TEMPLATE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/templates"
  OBJECT_DEPENDS "${templates}")

if(RETICK_TESTS)
  # The templates are held to the same warnings as all other code.
  add_library(init-templates OBJECT
    templates/ecs/game.c templates/adapter/game.c templates/adapter/adapter.c)
  target_link_libraries(init-templates PRIVATE retick::headers)
  retick_strict(init-templates)

  retick_add_tests(init
    SOURCES tests/first_steps_test.c tests/generate_test.c tests/init_test.c ${TERMINAL})
  add_dependencies(init-tests retick cards-game heist-game)
  target_compile_definitions(init-tests PRIVATE
    PROGRAM_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
endif()
