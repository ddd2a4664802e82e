add_library(retick-udp STATIC address.c socket.c)
add_library(retick::udp ALIAS retick-udp)
retick_strict(retick-udp)
target_include_directories(retick-udp PRIVATE ..)
target_compile_definitions(retick-udp PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(retick-udp PUBLIC retick-core)

retick_add_tests(udp SOURCES tests/udp_test.c LIBRARIES retick-udp)
