if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "The harness needs Linux on x86-64. -DRETICK_HARNESS=OFF builds the rest.")
endif()

retick_folder_library(retick-overlay retick-debuginfo retick-scheduler)
file(GLOB sources CONFIGURE_DEPENDS memory/*.c loader/*.c machine/*.c hooks/*.c)
target_sources(retick-sandbox PRIVATE ${sources})
# Host code leaves return addresses on a machine's stack, where a faulty game can read them. They
# repeat only if the program has a fixed address and no lazy binding.
target_link_options(retick-sandbox INTERFACE -no-pie LINKER:-z,now)

if(RETICK_TESTS)
  add_subdirectory(tests)
endif()
