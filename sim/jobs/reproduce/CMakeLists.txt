retick_folder_library(retick-diagnose retick-generate retick-script)
