target_sources(retick-cli PRIVATE matrix_command.c)
