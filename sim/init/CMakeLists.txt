target_sources(retick-cli PRIVATE init_command.c completion.c generate_command.c man_page.c)
