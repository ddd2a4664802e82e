// A planted fault, which the linker puts between the generated game and the runtime.
#include <retick/retick.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses the
// name
rtk_status __wrap_rtk_remove_type(rtk_tick *tick, rtk_entity entity, const rtk_type *type);

rtk_status __wrap_rtk_remove_type(rtk_tick *tick, rtk_entity entity, const rtk_type *type) {
    (void)tick, (void)entity, (void)type;
    return RTK_OK;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
