// What local code asks of its machine: to send a command, to set its input delay, and to start,
// join, pause, save or leave a match.
#include "local/call.h"

#include <retick/saved_match.h>

#include <string.h>

rtk_status rtk_send(rtk_frame *frame, rtk_value command) {
    rt_local *local = rt_local_of(frame);
    if (!frame->player.number && frame->state == RTK_RECONNECTING) {
        return RTK_MISUSE; // it has a slot, but the presented world doesn't know that yet
    }
    rt_errors held = {.status = RTK_OK};
    rtk_status status = local->commands.send(local->commands.context, command, &held);
    // A spectator can press a key, so can a player who is still joining, and handlers still run
    // after a match has ended. The game isn't at fault.
    bool is_playing = frame->player.number && frame->state == RTK_PLAYING &&
                      local->shown.presented && !local->match_ended;
    // Nor is it at fault when a long pause fills the queue of commands.
    bool is_queue_full = frame->pause.cause && status == RTK_LIMIT;
    if (held.status != RTK_OK && (is_playing || status != RTK_MISUSE) && !is_queue_full) {
        rt_fail(rt_local_errors(local), held.status, "%s", held.message);
    }
    return status;
}

rtk_status rtk_write_owned(rtk_frame *frame, rtk_entity entity, rtk_value component) {
    rt_local *local = rt_local_of(frame);
    const rt_type *type = rt_schema_expect(&local->game->schema, component.type, RTK_ROLE_COMPONENT,
                                           rt_local_errors(local));
    if (!type || !type->owner_write) {
        return !type ? RTK_MISUSE
                     : rt_fail(rt_local_errors(local), RTK_MISUSE,
                               "owners can't write %s (rule owned-writes). Declare it with "
                               "rtk_allow_owner_writes",
                               type->name);
    }
    const rtk_owner *owner = rt_component(rt_store_of(local->shown.presented),
                                          local->game->builtins.owner->column[RT_MATCH], entity);
    if (!owner || !frame->player.number || !rtk_same_player(owner->player, frame->player)) {
        if (!local->warned_of_write) {
            local->warned_of_write = true;
            RT_NOTE(rt_local_notifier(local), RTK_NOTE_WARNING, .player = frame->player,
                    .type = component.type, .entity = entity,
                    .text = "a write to an entity that this player doesn't own is ignored");
        }
        return RTK_NOT_FOUND;
    }
    uint8_t *command = local->spare_value.data;
    memcpy(command, &entity, sizeof entity);
    memcpy(command + sizeof entity, component.data ? component.data : type->info.defaults,
           type->size);
    return rtk_send(frame, (rtk_value){type->owner_write, command});
}

rtk_status rt_measure_payload(const void *payload, size_t *size, rt_errors *errors) {
    if (!payload && *size) {
        return rt_fail(errors, RTK_MISUSE, "the descriptor has a payload_size, but no payload");
    }
    *size = payload && !*size ? strlen(payload) : *size;
    return *size > RTK_MAX_PAYLOAD_BYTES
               ? rt_fail(errors, RTK_LIMIT, "a join payload is at most %d bytes",
                         RTK_MAX_PAYLOAD_BYTES)
               : RTK_OK;
}

// The request outlives the code that made it, so it can't point to that code's payload.
static rtk_status keep_payload(rt_request *wanted, rt_errors *errors) {
    bool hosts = wanted->kind == RT_START;
    const void **payload = hosts ? &wanted->host.payload : &wanted->join.payload;
    size_t *size = hosts ? &wanted->host.payload_size : &wanted->join.payload_size;
    rt_errors held = {.status = RTK_OK};
    if (rt_measure_payload(*payload, size, &held) != RTK_OK) {
        rt_fail(errors, held.status, "%s", held.message);
    } else if (*payload) {
        memcpy(wanted->payload, *payload, *size);
    }
    *payload = NULL;
    return held.status;
}

// A file that is damaged isn't the game's fault, so that is refused without an error.
static rtk_status keep_saved_match(rt_local *local, rtk_hosting_desc *desc) {
    rtk_bytes saved = {desc->saved, desc->saved_size};
    desc->saved = NULL;
    if (!saved.data) {
        return saved.size ? rt_fail(rt_local_errors(local), RTK_MISUSE,
                                    "the rtk_hosting_desc has a saved_size, but no `saved`")
                          : RTK_OK;
    }
    rtk_status status = rtk_game_check_saved_match(local->game, saved, NULL);
    if (status != RTK_OK) {
        return status;
    }
    local->request.kind = RT_NO_REQUEST;
    local->requested_save.size = 0;
    rt_put_bytes(&local->requested_save, saved.data, saved.size);
    return local->requested_save.failed ? RTK_NO_MEMORY : RTK_OK;
}

static rtk_status request(rtk_frame *frame, bool described, rt_request *wanted) {
    rt_local *local = rt_local_of(frame);
    if (!described) {
        return rt_fail(rt_local_errors(local), RTK_MISUSE, "the descriptor has no struct_size");
    }
    if (wanted->join.window_ticks > RTK_MAX_WINDOW_TICKS) {
        return rt_fail(rt_local_errors(local), RTK_LIMIT, "a window is at most %d ticks",
                       RTK_MAX_WINDOW_TICKS);
    }
    rtk_status status = keep_payload(wanted, rt_local_errors(local));
    status = status == RTK_OK ? keep_saved_match(local, &wanted->host) : status;
    if (status == RTK_OK) {
        local->request = *wanted;
    }
    return status;
}

rtk_status rtk_host_match(rtk_frame *frame, const rtk_hosting_desc *desc) {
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

rtk_status rtk_save_match(rtk_frame *frame, void (*write)(void *context, rtk_bytes bytes),
                          void *context) {
    const rt_command_sink *machine = &rt_local_of(frame)->commands;
    return machine->save(machine->context, write, context);
}

rtk_status rtk_check_saved_match(rtk_frame *frame, rtk_bytes saved, rtk_saved_match_info *info) {
    rt_local *local = rt_local_of(frame);
    rtk_status status = rtk_game_check_saved_match(local->game, saved, info);
    return status == RTK_MISUSE ? rt_fail(rt_local_errors(local), status,
                                          "the rtk_saved_match_info has no struct_size")
                                : status;
}

rtk_status rt_read_input_delay(rtk_input_delay_desc *ours, const rtk_input_delay_desc *desc,
                               rt_errors *errors) {
    if (!rt_copy_desc(ours, sizeof *ours, desc)) {
        return rt_fail(errors, RTK_MISUSE, "the rtk_input_delay_desc has no struct_size");
    }
    if (ours->ticks > RTK_MAX_INPUT_DELAY_TICKS || ours->max_ticks > RTK_MAX_INPUT_DELAY_TICKS) {
        return rt_fail(errors, RTK_LIMIT, "an input delay is at most %d ticks",
                       RTK_MAX_INPUT_DELAY_TICKS);
    }
    if (ours->max_prediction_ticks < RTK_NO_PREDICTION ||
        ours->max_prediction_ticks > RTK_MAX_WINDOW_TICKS) {
        return rt_fail(errors, RTK_LIMIT,
                       "max_prediction_ticks must be RTK_NO_PREDICTION, or from 0 to %d",
                       RTK_MAX_WINDOW_TICKS);
    }
    return RTK_OK;
}

rtk_status rtk_set_input_delay(rtk_frame *frame, const rtk_input_delay_desc *desc) {
    rt_local *local = rt_local_of(frame);
    rtk_input_delay_desc ours;
    rtk_status status = rt_read_input_delay(&ours, desc, rt_local_errors(local));
    if (status == RTK_OK) {
        local->pacing_request.sets_delay = true;
        local->pacing_request.delay = ours;
    }
    return status;
}

rtk_status rtk_pause_match(rtk_frame *frame) {
    rt_local_of(frame)->pacing_request.pauses = frame->pause.may_pause;
    return frame->pause.may_pause ? RTK_OK : RTK_REFUSED;
}

rtk_status rtk_resume_match(rtk_frame *frame) {
    rt_local_of(frame)->pacing_request.resumes = frame->pause.may_resume;
    return frame->pause.may_resume ? RTK_OK : RTK_REFUSED;
}

const char *rtk_ending_reason(rtk_frame *frame) {
    return rt_local_of(frame)->reason;
}

const rtk_world *rtk_frame_world_(rtk_frame *frame) {
    return rt_local_of(frame)->shown.presented;
}
