target_sources(retick-cli PRIVATE
  drawings.c fields.c lanes.c report_command.c rerun.c timeline.c traces.c)
target_link_libraries(retick-cli PRIVATE retick-html m)
