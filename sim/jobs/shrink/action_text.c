// Writes machines, options and arguments as a script would give them.
#include "shrink/action_text.h"

#include <retick/devices.h>
#include <stdlib.h>
#include <string.h>

// ---- Machines

size_t next_mention_of(const plan *steps, const char *name, size_t from) {
    for (; from < steps->actions.count; from++) {
        const action *step = &steps->actions.items[from];
        if (strcmp(step->machine, name) == 0 || (step->peer && strcmp(step->peer, name) == 0)) {
            break;
        }
    }
    return from;
}

void write_machine_name(const scenario_writer *w, const char *name) {
    size_t first = next_mention_of(w->steps, name, 0);
    char *plain = must_copy(name);
    for (char *space = plain; (space = strchr(space, ' '));) {
        *space = '_';
    }
    // A name with an underscore of its own could come out the same as another.
    bool is_usable = lua_is_name(plain) && !strchr(name, '_') && !strchr(" ", *name) &&
                     strcmp(name, "sim") != 0 && strcmp(name, "expect") != 0 &&
                     strcmp(name, "entities") != 0 && strncmp(name, "machine ", 8) != 0;
    if (first == 0) {
        fputs("sim.server", w->out);
    } else if (is_usable) {
        fputs(plain, w->out);
    } else {
        fprintf(w->out, "machine_%zu", first);
    }
    free(plain);
}

// ---- Options

static void write_link(const scenario_writer *w, const rtk_netsim_link *link) {
    char text[RTK_NETSIM_LINK_TEXT_BYTES];
    rtk_netsim_format_link(link, text, sizeof text);
    lua_write_string(w->out, text);
}

static void number_option(scenario_writer *w, uint64_t value, const char *key) {
    if (option(w, value != 0, key)) {
        fprintf(w->out, "%" PRIu64, value);
    }
}

static void timeout_option(scenario_writer *w, uint64_t timeout_us) {
    if (option(w, timeout_us != 0, "timeout")) {
        write_duration(w, timeout_us);
    }
}

static void payload_option(scenario_writer *w, const action *join) {
    if (option(w, join->data, "payload")) {
        lua_write_bytes(w->out, join->data, join->data_size - 1);
    }
}

void write_action_options(scenario_writer *w, const action *step) {
    switch (step->kind) {
    case ACTION_START:
        number_option(w, step->start.pace.frame_rate, "frame_rate");
        flag_option(w, step->start.pace.steady, "steady");
        if (option(w, step->start.has_drift, "drift")) {
            fprintf(w->out, "%g", step->start.drift_ppm / 1e6);
        }
        if (option(w, step->start.has_clock, "clock")) {
            fprintf(w->out, "0x%" PRIx64, step->start.clock_us);
        }
        flag_option(w, step->start.same_draws, "same_draws");
        break;
    case ACTION_HOST:
        number_option(w, step->host.first_tick, "first_tick");
        timeout_option(w, step->host.timeout_us);
        if (option(w, step->host.secret_seed, "secret_seed")) {
            fprintf(w->out, "0x%" PRIx64, step->host.secret_seed);
        }
        number_option(w, step->host.first_command, "first_command");
        if (option(w, step->text, step->data ? "saved_file" : "saved")) {
            lua_write_string(w->out, step->text);
        }
        if (option(w, step->host.return_timeout_us, "return_timeout")) {
            write_duration(w, step->host.return_timeout_us);
        }
        break;
    case ACTION_JOIN:
        flag_option(w, step->join.spectator, "spectator");
        number_option(w, step->join.sync_test_ticks, "sync_test");
        number_option(w, step->join.window_ticks, "window");
        timeout_option(w, step->join.timeout_us);
        payload_option(w, step);
        if (option(w, step->peer, "host")) {
            write_machine_name(w, step->peer);
        }
        break;
    case ACTION_LINK:
        option(w, true, "link");
        write_link(w, &step->link);
        break;
    case ACTION_FRAME_RATE:
        number_option(w, step->pace.frame_rate, "frame_rate");
        option(w, true, "steady");
        fputs(step->pace.steady ? "true" : "false", w->out);
        break;
    case ACTION_INPUT_DELAY:
        number_option(w, step->delay.ticks, "ticks");
        number_option(w, step->delay.max_ticks, "max_ticks");
        if (option(w, step->delay.max_prediction_ticks, "max_prediction")) {
            int32_t cap = step->delay.max_prediction_ticks;
            fprintf(w->out, "%d", cap == RTK_NO_PREDICTION ? 0 : cap);
        }
        break;
    case ACTION_PAUSE:
        timeout_option(w, step->pause.timeout_us);
        flag_option(w, step->pause.until_join, "until_join");
        flag_option(w, step->pause.players_may_resume, "players_may_resume");
        break;
    default: option(w, true, "drift"); fprintf(w->out, "%g", step->drift_ppm / 1e6);
    }
}

// ---- Actions

static bool is_needed_later(const scenario_writer *w, const char *machine, size_t from) {
    const entity_lookups *entities = w->desc->entities;
    for (size_t i = 0; i < entities->count; i++) {
        if (entities->items[i].machine && strcmp(entities->items[i].machine, machine) == 0) {
            return true;
        }
    }
    return next_mention_of(w->steps, machine, from) < w->steps->actions.count;
}

void write_machine_start(scenario_writer *w, size_t index, size_t length) {
    const action *first = &w->steps->actions.items[index];
    if (is_needed_later(w, first->machine, index + length)) {
        fputs("local ", w->out);
        write_machine_name(w, first->machine);
        fputs(" = ", w->out);
    }
    fputs(first[length - 1].kind == ACTION_JOIN ? "sim:join(" : "sim:start(", w->out);
    lua_write_string(w->out, first->machine);
    w->opener = ", { ";
    flag_option(w, first->start.headless, "dedicated");
    for (size_t i = 0; i < length; i++) {
        write_action_options(w, first + i);
    }
    end_options(w, " }");
    fputc(')', w->out);
}

static void write_key(const scenario_writer *w, uint32_t code) {
    static const char *const names[RTK_KEY_COUNT] = {[8] = "backspace",
                                                     "tab",
                                                     [13] = "enter",
                                                     [27] = "escape",
                                                     [127] = "delete",
                                                     "left",
                                                     "right",
                                                     "up",
                                                     "down",
                                                     "shift",
                                                     "control",
                                                     "alt",
                                                     [160] = "pointer",
                                                     "pointer_right",
                                                     "pointer_middle"};
    if (code < RTK_KEY_COUNT && names[code]) {
        lua_write_string(w->out, names[code]);
    } else if (code < 127) {
        lua_write_string(w->out, (char[]){(char)code, '\0'});
    } else {
        fprintf(w->out, "\"%s%u\"", code < 192 ? "f" : "pad", code - (code < 192 ? 143 : 192));
    }
}

static void write_data(scenario_writer *w, const char *before, const action *step) {
    const rtk_type_info *info = action_data_type(w->desc->game, step);
    // For these, no data means the defaults.
    bool is_command = step->kind == ACTION_COMMAND || step->kind == ACTION_SERVER_COMMAND;
    if (info && (step->data || (is_command && info->field_count))) {
        fputs(before, w->out);
        lua_write_value(w->out, &w->named, w->desc->game, info->type,
                        step->data ? step->data : info->defaults);
    }
}

static void write_build(scenario_writer *w, const action *step) {
    w->opener = "{ ";
    if (option(w, step->text, "game")) {
        lua_write_string(w->out, step->text);
    }
    if (option(w, step->data, "settings")) {
        w->opener = "{ ";
        for (const char *key = step->data; key < (const char *)step->data + step->data_size;) {
            const char *value = key + strlen(key) + 1;
            option(w, true, key);
            lua_write_string(w->out, value);
            key = value + strlen(value) + 1;
        }
        end_options(w, " }");
    }
    end_options(w, " }");
}

static void write_widget(const scenario_writer *w, const action *step) {
    fputs(step->widget.nth ? "{ name = " : "", w->out);
    lua_write_string(w->out, step->text);
    if (step->widget.nth) {
        fprintf(w->out, ", nth = %u }", step->widget.nth);
    }
    if (step->kind == ACTION_DRAG) {
        fprintf(w->out, ", %.9g", step->widget.value);
    }
}

// A script's rejoin repeats the payload of its last join, so the default has to be spelled out.
static void write_rejoin_options(scenario_writer *w, const action *step) {
    const rtk_approver_desc *approver = rtk_game_get_info(w->desc->game)->approver;
    payload_option(w, step);
    if (option(w, !step->data && approver, "payload")) {
        lua_write_string(w->out, approver && approver->test_payload ? approver->test_payload : "");
    }
    if (option(w, step->peer, "host")) {
        write_machine_name(w, step->peer);
    }
}

static void write_client(scenario_writer *w, const action *step) {
    write_machine_name(w, step->peer);
    w->opener = ", { ";
    if (step->kind == ACTION_ANSWER_JOIN && step->answer.approved) {
        number_option(w, step->answer.roles, "roles");
        option(w, step->text, "profile");
    } else {
        fputs(step->text ? ", " : "", w->out);
    }
    if (step->text) {
        lua_write_string(w->out, step->text);
    }
    end_options(w, " }");
}

static void write_arguments(scenario_writer *w, const action *step) {
    switch (step->kind) {
    case ACTION_START:
        w->opener = "{ ";
        write_action_options(w, step);
        fputs(w->opener ? "{}" : " }", w->out);
        break;
    case ACTION_HOST:
    case ACTION_JOIN:
    case ACTION_INPUT_DELAY:
    case ACTION_PAUSE:
    case ACTION_FRAME_RATE:
    case ACTION_DRIFT:
        w->opener = "{ ";
        if (step->kind != ACTION_JOIN || !step->join.rejoin) {
            write_action_options(w, step);
        } else {
            write_rejoin_options(w, step);
        }
        end_options(w, " }");
        break;
    case ACTION_INPUT: write_data(w, "", step); break;
    case ACTION_COMMAND:
    case ACTION_SERVER_COMMAND:
    case ACTION_RUN_PIPELINE:
    case ACTION_SAVE:
    case ACTION_TYPE:
    case ACTION_CORRUPT:
        if (step->text) {
            lua_write_string(w->out, step->text);
        }
        write_data(w, ", ", step);
        break;
    case ACTION_ROLL_BACK:
        fprintf(w->out, "%u", step->roll_back.ticks);
        write_data(w, ", ", step);
        if (step->roll_back.player) {
            fprintf(w->out, "%s, %u", step->data ? "" : ", nil", step->roll_back.player);
        }
        break;
    case ACTION_GIVE_CONTROL:
        fprintf(w->out, "%u, ", step->seat.player.number);
        lua_write_entity(w->out, &w->named, step->seat.entity);
        break;
    case ACTION_SET_ROLES:
        fprintf(w->out, "%u, 0x%x", step->seat.player.number, step->seat.roles);
        break;
    case ACTION_SET_SPECTATOR_ROLES:
        write_machine_name(w, step->peer);
        fprintf(w->out, ", 0x%x", step->seat.roles);
        break;
    case ACTION_KICK:
    case ACTION_BAN:
    case ACTION_UNBAN:
    case ACTION_ANSWER_JOIN: write_client(w, step); break;
    case ACTION_HOLD_JOINS: fputs(step->holds_joins ? "" : "false", w->out); break;
    case ACTION_HOT_RELOAD: write_build(w, step); break;
    case ACTION_KEY: write_key(w, step->key.code); break;
    case ACTION_AXIS: fprintf(w->out, "%u, %.9g", step->axis.index, step->axis.value); break;
    case ACTION_POINTER: fprintf(w->out, "%.9g, %.9g", step->pointer.x, step->pointer.y); break;
    case ACTION_RESIZE:
        fprintf(w->out, "%.9g, %.9g", step->screen_size.x, step->screen_size.y);
        break;
    case ACTION_HOVER:
    case ACTION_CLICK:
    case ACTION_DRAG: write_widget(w, step); break;
    case ACTION_LINK: write_link(w, &step->link); break;
    case ACTION_PARTITION:
    case ACTION_REPAIR:
    case ACTION_HOLD:
    case ACTION_RELEASE:
        if (step->peer) {
            write_machine_name(w, step->peer);
        }
        break;
    case ACTION_DROP: fprintf(w->out, "%u, %u", step->drop.count, step->drop.skip + 1); break;
    case ACTION_STALL: write_duration(w, step->stall.duration_us); break;
    default: break;
    }
}

static const char *method_of(const action *step) {
    switch (step->kind) {
    case ACTION_START: return "restart";
    case ACTION_JOIN: return step->join.rejoin ? "rejoin" : "join";
    case ACTION_KEY: return step->key.down ? "key_down" : "key_up";
    case ACTION_POINTER: return "point";
    case ACTION_LINK: return "set";
    case ACTION_STALL: return step->stall.frames_only ? "stall_frames" : "stall";
    case ACTION_FRAME_RATE:
    case ACTION_DRIFT: return "pace";
    case ACTION_ROLL_BACK: return "roll_back";
    case ACTION_FETCH_WORLD: return "fetch_world";
    case ACTION_SERVER_COMMAND: return "server_command";
    case ACTION_GIVE_CONTROL: return "give_control";
    case ACTION_SET_ROLES: return "set_roles";
    case ACTION_SET_SPECTATOR_ROLES: return "set_spectator_roles";
    case ACTION_RUN_PIPELINE: return "run_pipeline";
    case ACTION_INPUT_DELAY: return "input_delay";
    case ACTION_HOLD_JOINS: return "hold_joins";
    case ACTION_ANSWER_JOIN: return step->answer.approved ? "approve" : "refuse";
    case ACTION_HOT_RELOAD: return "hot_reload";
    default: return action_kind_name(step->kind);
    }
}

void write_action_call(scenario_writer *w, const action *step) {
    static const char *const links[] = {".link", ".up", ".down"};
    bool is_of_link = step->kind >= ACTION_LINK && step->kind <= ACTION_DROP;
    write_machine_name(w, step->machine);
    fprintf(w->out, "%s:%s(", is_of_link ? links[step->ways] : "", method_of(step));
    write_arguments(w, step);
    fputc(')', w->out);
}
