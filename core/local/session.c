// What local code asks of its machine: to send a command, and to start, join or leave a match.
#include "local/call.h"

rtk_status rtk_send(rtk_frame *frame, rtk_value command) {
    rt_local *local = rt_local_of(frame);
    return local->commands.send(local->commands.context, command, rt_local_errors(local));
}

static rtk_status request(rtk_frame *frame, bool described, const rt_request *wanted) {
    rt_local *local = rt_local_of(frame);
    if (!described) {
        return rt_fail(rt_local_errors(local), RTK_MISUSE, "the descriptor has no struct_size");
    }
    if (wanted->join.window_ticks > RTK_MAX_WINDOW_TICKS) {
        return rt_fail(rt_local_errors(local), RTK_LIMIT, "a window is at most %d ticks",
                       RTK_MAX_WINDOW_TICKS);
    }
    local->request = *wanted;
    return RTK_OK;
}

rtk_status rtk_start_match(rtk_frame *frame, const rtk_host_desc *desc) {
    rt_request wanted = {.kind = RT_START};
    bool described = rt_copy_desc(&wanted.host, sizeof wanted.host, desc);
    wanted.host.struct_size = sizeof wanted.host;
    return request(frame, described, &wanted);
}

rtk_status rtk_join_match(rtk_frame *frame, const rtk_join_desc *desc) {
    rt_request wanted = {.kind = RT_JOIN_MATCH};
    bool described = rt_copy_desc(&wanted.join, sizeof wanted.join, desc);
    wanted.join.struct_size = sizeof wanted.join;
    return request(frame, described, &wanted);
}

rtk_status rtk_leave_match(rtk_frame *frame) {
    return request(frame, true, &(rt_request){.kind = RT_LEAVE});
}
