// The game takes the user's locale for its menus. The fault: it also reads its data files in that
// locale, where "2.75" is 2 if numbers have a decimal comma.
#include "level.h"

#include <locale.h>

static uint32_t level_seed(const rtk_setup *setup) {
    setlocale(LC_ALL, "");
    if (!FAULTY) {
        setlocale(LC_NUMERIC, "C");
    }
    return (uint32_t)(100 * strtod("2.75", NULL));
}
