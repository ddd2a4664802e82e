find_path(SODIUM_INCLUDE_DIR sodium/crypto_core_ristretto255.h)
find_library(SODIUM_LIBRARY sodium)
if(NOT SODIUM_INCLUDE_DIR OR NOT SODIUM_LIBRARY)
  set(missing "retick::udp needs libsodium 1.0.18 or later, which Debian calls libsodium-dev.")
  if(RETICK_HARNESS OR PROJECT_IS_TOP_LEVEL)
    message(FATAL_ERROR "${missing}")
  endif()
  # A project that uses only retick::core still builds.
  message(NOTICE "${missing} It is left out.")
  return()
endif()

add_library(retick-udp STATIC address.c cpace.c engine.c exchange.c initiator.c keys.c limits.c
  noise.c peers.c responder.c session.c socket.c system.c ticket.c)
add_library(retick::udp ALIAS retick-udp)
retick_strict(retick-udp)
target_include_directories(retick-udp PRIVATE ..)
target_include_directories(retick-udp SYSTEM PRIVATE ${SODIUM_INCLUDE_DIR})
target_compile_definitions(retick-udp PRIVATE _POSIX_C_SOURCE=200809L)
# An installed package looks for libsodium itself.
target_link_libraries(retick-udp PUBLIC retick-core PRIVATE $<BUILD_INTERFACE:${SODIUM_LIBRARY}>)

# An archive can't name its dependencies, but a linker script in its place can, as with glibc's
# libm.a. So -lretick-udp is enough on a command line that is written by hand.
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  set_target_properties(retick-udp PROPERTIES OUTPUT_NAME retick-udp-objects)
  set(script $<TARGET_FILE_DIR:retick-udp>/libretick-udp.a)
  file(GENERATE OUTPUT ${script} CONTENT "INPUT($<TARGET_FILE_NAME:retick-udp> -lsodium)\n")
  set_target_properties(retick-udp PROPERTIES RETICK_LINKER_SCRIPT ${script})
endif()

retick_add_tests(udp
  SOURCES tests/udp_test.c tests/handshake_test.c tests/match_test.c tests/stations.c
  LIBRARIES retick-udp retick-netsim)
if(RETICK_TESTS)
  target_include_directories(udp-tests PRIVATE ..)
  target_include_directories(udp-tests SYSTEM PRIVATE ${SODIUM_INCLUDE_DIR})
  target_compile_definitions(udp-tests PRIVATE _DEFAULT_SOURCE)
endif()
