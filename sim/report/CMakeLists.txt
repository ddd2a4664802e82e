target_sources(retick-cli PRIVATE report_command.c)
