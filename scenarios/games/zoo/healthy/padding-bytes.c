// Garbage in padding, where nothing says which bytes that is.
#include "padding.h"

ADAPTER(0, .state_type = NULL)
