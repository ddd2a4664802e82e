// A planted fault, which the linker puts between the generated game and the runtime.
#include <retick/retick.h>

// name
rtk_status __wrap_rtk_remove_type(rtk_tick *tick, rtk_entity entity, const rtk_type *type);

rtk_status __wrap_rtk_remove_type(rtk_tick *tick, rtk_entity entity, const rtk_type *type) {
    (void)tick, (void)entity, (void)type;
    return RTK_OK;
}
