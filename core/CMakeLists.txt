add_library(retick-core INTERFACE)
add_library(retick::core ALIAS retick-core)
target_include_directories(retick-core INTERFACE include)
