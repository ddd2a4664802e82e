add_library(retick-run STATIC game_path.c heartbeat.c memory.c outcome.c)
retick_strict(retick-run)
