# A matrix builds these itself. This holds them to the project's warnings.
add_library(retick-matrix-replayer OBJECT ../replayer/main.c ../replayer/moments.c
  ../replayer/entry_ecs.c ../replayer/entry_adapter.c ../replayer/probe.c)
target_link_libraries(retick-matrix-replayer PRIVATE retick-matrix-format)
retick_strict(retick-matrix-replayer)
