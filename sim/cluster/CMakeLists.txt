add_library(retick-cluster STATIC plan.c)
target_link_libraries(retick-cluster PUBLIC retick-core retick-netsim retick-run)
retick_strict(retick-cluster)
