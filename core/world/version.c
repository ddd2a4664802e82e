// The runtime's version, as text.
#include <retick/base.h>

#define QUOTE(number) #number
#define JOIN(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

const char *rtk_version(void) {
    return JOIN(RTK_VERSION_MAJOR, RTK_VERSION_MINOR, RTK_VERSION_PATCH);
}
