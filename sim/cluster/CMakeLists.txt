add_library(retick-cluster STATIC
  actions.c cluster.c corrupt.c journal.c member.c network.c plan.c run.c)
target_link_libraries(retick-cluster PUBLIC retick-checks)
retick_strict(retick-cluster)
