add_library(retick-search STATIC bots.c hunt.c schedule.c setting.c)
target_link_libraries(retick-search PUBLIC retick-cluster PRIVATE retick-values)
retick_strict(retick-search)
