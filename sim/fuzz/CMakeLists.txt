target_sources(retick-cli PRIVATE fuzz_command.c)
