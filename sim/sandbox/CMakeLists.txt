if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "The harness needs Linux on x86-64. -DRETICK_HARNESS=OFF builds the rest.")
endif()

pkg_check_modules(SANDBOX_NEEDS REQUIRED IMPORTED_TARGET libdw libelf libxxhash)

add_library(retick-sandbox STATIC
  backtrace.c call.c debug_info.c debugger.c fault.c fill.c float_mode.c globals.c heap.c
  heap_profile.c hooks.c hooks_clock.c hooks_identity.c hooks_loader.c hooks_memory.c
  hooks_output.c hooks_process.c hooks_random.c hooks_signals.c hooks_stack.c hooks_tracing.c
  image.c inspect.c instrumented.c library_path.c link.c loop_head.c missing.c module.c pin.c
  regions.c sandbox.c signals.c switch.c symbols.c threads.c traits.c watchdog.c)
target_link_libraries(retick-sandbox PRIVATE PkgConfig::SANDBOX_NEEDS)
# Host code leaves return addresses on a machine's stack, where a faulty game can read them. They
# repeat only if the program has a fixed address and no lazy binding.
target_link_options(retick-sandbox INTERFACE -no-pie LINKER:-z,now)
retick_strict(retick-sandbox)

if(RETICK_TESTS)
  add_subdirectory(tests)
endif()
