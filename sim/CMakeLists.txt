# The harness runs on Linux, and names its own headers from this folder: "cluster/cluster.h".
add_compile_definitions(_GNU_SOURCE)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

add_subdirectory(sandbox)
add_subdirectory(run)
add_subdirectory(values)
add_subdirectory(adapter)
add_subdirectory(checks)
add_subdirectory(cluster)
add_subdirectory(replay)
add_subdirectory(script)
add_subdirectory(search)
add_subdirectory(cli)
