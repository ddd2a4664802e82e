add_library(retick-netsim STATIC
  fate.c faults.c jitter.c link.c link_parse.c names.c network.c packets.c pcap.c scanner.c
  traffic.c)
add_library(retick::netsim ALIAS retick-netsim)
target_include_directories(retick-netsim PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
retick_strict(retick-netsim)
