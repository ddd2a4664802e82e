retick_folder_library(retick-base)
