// What the games with a platform fault share. Each is built with its fault unless FAULTY is 0.
#ifndef RETICK_ZOO_PLATFORM_H
#define RETICK_ZOO_PLATFORM_H

#ifndef FAULTY
#define FAULTY 1
#endif

#include "../zoo/zoo.h"

#endif
