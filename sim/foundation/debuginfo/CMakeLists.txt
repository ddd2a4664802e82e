retick_folder_library(retick-base PkgConfig::ELFUTILS)
target_include_directories(retick-debuginfo PRIVATE ${PROJECT_SOURCE_DIR}/core)
