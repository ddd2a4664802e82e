# Recording is part of the cluster, and so is built with it.
add_library(retick-replay STATIC compare.c history.c replay.c saved_run.c)
target_link_libraries(retick-replay PUBLIC retick-cluster)
retick_strict(retick-replay)
