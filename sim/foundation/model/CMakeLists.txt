retick_folder_library(retick-base)

retick_add_tests(model
  SOURCES tests/failure_signature_test.c tests/reply_test.c
  LIBRARIES retick-model)
