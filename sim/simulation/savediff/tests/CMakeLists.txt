enable_language(CXX)

adapter_tests(savediff comparing_test.c lockstep_test.c verdicts_test.c ${TERMINAL})
add_dependencies(savediff-tests retick)
foreach(mib 1 16)
  add_test(NAME savediff-${mib}-mib COMMAND savediff-tests --filter verdicts/large_saves_*)
  set_tests_properties(savediff-${mib}-mib PROPERTIES
    LABELS "long;once" ENVIRONMENT LARGE_SAVE=${mib})
endforeach()

adapter_fixture(colony colony.c -O1)
adapter_fixture(colony-stub colony.c -O1 -DHASH=0)
adapter_fixture(colony-hashed colony.c -O1 "-DHASH=game->food")
adapter_fixture(colony-memory colony.c -O1 -DMEMORY_BYTES=4096 -DDESCRIBES)
adapter_fixture(colony-1-mib colony.c -O1 -DMEMORY_BYTES=0x100000)
adapter_fixture(colony-16-mib colony.c -O1 -DMEMORY_BYTES=0x1000000)

adapter_fixture(garrison garrison.cpp -DHASHES=0)
adapter_fixture(garrison-hashed garrison.cpp -DHASHES=1)
