retick_folder_library(retick-game)
