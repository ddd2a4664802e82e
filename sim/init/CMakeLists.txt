target_sources(retick-cli PRIVATE init_command.c)
