// Garbage in padding, where debug info says which bytes that is.
#include "padding.h"

ADAPTER(0, .state_type = "struct Game")
