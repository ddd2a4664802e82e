add_library(retick-values STATIC draw.c layout.c)
target_link_libraries(retick-values PUBLIC retick-core retick-run m)
retick_strict(retick-values)
