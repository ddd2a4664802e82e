retick_folder_library(retick-base)
file(GLOB_RECURSE templates templates/*)
set_source_files_properties(templates.c PROPERTIES
  COMPILE_DEFINITIONS TEMPLATE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/templates"
  OBJECT_DEPENDS "${templates}")

if(RETICK_TESTS)
  # The templates are held to the same warnings as all other code.
  add_library(init-templates OBJECT
    templates/ecs/game.c templates/adapter/game.c templates/adapter/adapter.c)
  target_link_libraries(init-templates PRIVATE retick::headers)
  retick_strict(init-templates)
endif()
