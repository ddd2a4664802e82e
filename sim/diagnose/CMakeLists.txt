add_library(retick-diagnose STATIC
  apart.c causes.c diagnose.c fields.c globals.c history.c script.c sources.c stack_wipe.c traits.c
  trial.c variables.c)
target_link_libraries(retick-diagnose PUBLIC retick-replay)
retick_strict(retick-diagnose)

if(RETICK_TESTS)
  enable_language(CXX)
  # The games are built as users build theirs. They have faults on purpose, so no sanitizer is let in.
  foreach(source orbit.c drift.c market.cpp)
    get_filename_component(name ${source} NAME_WE)
    add_library(diagnose-${name} MODULE tests/${source})
    set_target_properties(diagnose-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
      COMPILE_OPTIONS "-g;-O1;-ffp-contract=off" LINK_OPTIONS "")
    target_include_directories(diagnose-${name} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
    target_link_libraries(diagnose-${name} PRIVATE m)
    list(APPEND games diagnose-${name})
  endforeach()
endif()
