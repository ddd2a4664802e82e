retick_folder_library(retick-sandbox)
