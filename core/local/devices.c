// Devices, and sampling the player's input from them.
#include "local/call.h"

#include <retick/containers.h>

#include <string.h>

// Games get the first member.
typedef struct sampling {
    rtk_sample sample;
    rt_local *local;
    rtk_screen screen;
} sampling;

void rt_set_key(rt_local *local, uint32_t key, bool down) {
    if (rt_widgets_take_key(local, key, down)) {
        return;
    }
    bool pressed = down && !local->frame_devices.down[key];
    local->frame_devices.down[key] = local->sample_devices.down[key] = down;
    local->frame_devices.pressed[key] |= pressed;
    local->sample_devices.pressed[key] |= pressed;
}

static void append_typed(rtk_devices *devices, const char *utf8) {
    size_t used = strlen(devices->typed);
    rtk_text_format(devices->typed + used, sizeof devices->typed - used, "%s", utf8);
}

void rt_type_text(rt_local *local, const char *utf8) {
    append_typed(&local->frame_devices, utf8);
    append_typed(&local->sample_devices, utf8);
}

void rt_clear_device_events(rtk_devices *devices) {
    memset(devices->pressed, 0, sizeof devices->pressed);
    devices->typed[0] = '\0';
}

static void *refuse(rt_local *local, const rtk_type *type, const char *verb) {
    rt_fail(rt_local_errors(local), RTK_MISUSE,
            "it can't %s %s (rule input-sample). A sampler reads devices and local singletons, and "
            "writes the input alone",
            verb, type ? type->name : "that");
    return NULL;
}

const void *rtk_sample_read(rtk_sample *sample, const rtk_type *desc) {
    rt_local *local = ((sampling *)sample)->local;
    const rt_schema *schema = &local->game->schema;
    if (rt_schema_find(schema, desc) == local->game->input) {
        return local->spare_value.data;
    }
    if (!desc || desc->role != RTK_ROLE_LOCAL_SINGLETON) {
        return refuse(local, desc, "read");
    }
    const rt_type *type = rt_schema_expect(schema, desc, desc->role, rt_local_errors(local));
    return type ? rt_row(&local->ecs->live.store, type->column[RT_LOCAL], 0) : NULL;
}

void *rtk_sample_write(rtk_sample *sample, const rtk_type *desc) {
    rt_local *local = ((sampling *)sample)->local;
    return rt_schema_find(&local->game->schema, desc) == local->game->input
               ? local->spare_value.data
               : refuse(local, desc, "write");
}

const rtk_screen *rtk_sample_screen(rtk_sample *sample) {
    return &((sampling *)sample)->screen;
}

bool rt_local_sample(rt_local *local, rtk_player player, uint8_t *encoded) {
    const rtk_game *game = local->game;
    if (!game->info.sampler) {
        return false;
    }
    rt_errors *errors = rt_local_errors(local);
    rt_errors_clear(errors);
    errors->subject = "the sampler";
    void *input = memcpy(local->spare_value.data, game->input->info.defaults, game->input->size);
    sampling call = {{&local->sample_devices, player}, local, local->display.screen};
    call.screen.pointer_on_ui = rt_widgets_have_pointer(local);
    game->info.sampler(&call.sample);
    rt_clear_device_events(&local->sample_devices);
    char problem[RTK_PROBLEM_BYTES];
    bool valid = rtk_encode_input(game, input, encoded, problem) == RTK_OK;
    if (!valid) {
        rt_fail(errors, RTK_BAD_DATA, "%s, so the defaults were sent", problem);
    }
    errors->subject = NULL;
    return valid;
}
