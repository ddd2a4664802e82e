target_sources(retick-cli PRIVATE merge_command.c ../cli/batch.c)
