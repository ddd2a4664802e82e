retick_folder_library(retick-diagnose retick-script)
