// Takes a random local action, within limits that keep a run small.
#undef NDEBUG
#include "local_actions.h"

#include <assert.h>

typedef enum local_action {
    SPAWN,
    DESTROY,
    ADD,
    REMOVE,
    EMIT,
    START_TASK,
    SEND,
    WRITE_OWNED,
    LOCAL_ACTIONS,
} local_action;

enum {
    MAX_LOCAL_ENTITIES = 6,
    MAX_TASKS = 16,
    SEND_EVERY_FRAMES = 16,
};

typedef struct task_state {
    uint64_t due_frame;
    uint32_t calls_left;
} task_state;

static uint32_t run_task(rtk_frame *frame, void *argument) {
    task_state *state = argument;
    assert(frame->number == state->due_frame);
    uint32_t wait_frames = state->calls_left--;
    state->due_frame += wait_frames;
    rtk_write(frame, LocalModel)->waiting_tasks -= wait_frames == 0;
    return wait_frames;
}

static void start_task(rtk_frame *frame, LocalModel *model, rtk_random *random) {
    uint32_t wait_frames = 1 + rtk_random_below(random, 20);
    const task_state state = {frame->number + wait_frames, rtk_random_below(random, 4)};
    if (model->waiting_tasks < MAX_TASKS) {
        model->waiting_tasks++;
        rtk_start_task(frame, wait_frames, run_task, &state, sizeof state);
    }
}

static bool is_owner_writable(const generated_type *type) {
    return type->is_owner_writable;
}

static void send(rtk_frame *frame, local_action action, value_source source) {
    const generated_type *type =
        action == SEND ? pick_type(source.random, RTK_ROLE_COMMAND, NULL)
                       : pick_type(source.random, RTK_ROLE_COMPONENT, is_owner_writable);
    if (!type || frame->number % SEND_EVERY_FRAMES != 1) {
        return;
    }
    value_buffer buffer;
    source.is_sent = true;
    rtk_value value = value_sample(&type->type, &buffer, &source);
    if (action == SEND) {
        rtk_send(frame, value);
    } else if (frame->entity.generation) {
        rtk_write_owned(frame, frame->entity, value);
    }
}

void take_local_action(rtk_frame *frame, const generated_code *code, rtk_random *random) {
    local_action action = (local_action)rtk_random_below(random, LOCAL_ACTIONS);
    if (!(code->actions >> action & 1)) {
        return;
    }
    LocalModel *model = rtk_write(frame, LocalModel);
    uint32_t count = model->local_entities.count;
    rtk_local_entity target =
        count ? model->local_entities.keys[rtk_random_below(random, count)] : (rtk_local_entity){0};
    const rtk_type *component = &pick_type(random, RTK_ROLE_COMPONENT, NULL)->type;
    const rtk_type *event = &pick_type(random, RTK_ROLE_LOCAL_EVENT, NULL)->type;
    const value_source source = {random, &frame->entity, .entity_count = 1,
                                 .heap = rtk_heap_of(frame)};
    value_buffer buffer;
    switch (action) {
    case SPAWN:
        if (count + model->recent_spawns < MAX_LOCAL_ENTITIES) {
            model->recent_spawns++;
            const rtk_value values[] = {
                RTK_DEFAULT(Thing), value_sample(component, &buffer, &source), {NULL, NULL}};
            rtk_local_spawn_values(frame, count && one_in(random, 3) ? &target : NULL, values);
        }
        break;
    case DESTROY: rtk_local_destroy(frame, target); break;
    case ADD: rtk_local_add(frame, target, value_sample(component, &buffer, &source)); break;
    case REMOVE: rtk_local_remove_type(frame, target, component); break;
    case EMIT:
        if (code->on != event) {
            rtk_local_emit(frame, target, value_sample(event, &buffer, &source));
        }
        break;
    case START_TASK: start_task(frame, model, random); break;
    default: send(frame, action, source);
    }
}
