// Plants a desync from outside, by flipping a bit in what a machine's match code has just written.
//
// Worlds share the memory that a tick hasn't written to, and their hashes are cached. So only a
// value that lies elsewhere than in the world before is touched: it is this tick's own, and is yet
// to be hashed.
#include "checks/handlers.h"
#include "cluster/internal.h"

// The offset of the first number in a value, or -1.
static long first_number(const rtk_game *game, const rtk_type *type) {
    const rtk_type_info *info = rtk_game_find_type(game, type->name);
    for (uint32_t i = 0; info && i < info->field_count; i++) {
        const rtk_field *field = &info->fields[i];
        rtk_kind kind = field->values.kind;
        if (field->form != RTK_FORM_SINGLE && field->form != RTK_FORM_ARRAY) {
            continue;
        }
        long inner = kind == RTK_KIND_STRUCT ? first_number(game, field->type) : -1;
        if (inner >= 0 || (kind >= RTK_KIND_INT && kind <= RTK_KIND_QUAT)) {
            return (long)field->offset + (inner >= 0 ? inner : 0);
        }
    }
    return -1;
}

static bool flip_if_new(const corruption *plant, const rtk_world *live, rtk_entity entity,
                        const rtk_type *type, long offset) {
    const uint8_t *before = rtk_world_get(plant->before, entity, type);
    uint8_t *now = (uint8_t *)rtk_world_get(live, entity, type);
    if (!before || !now || before == now) {
        return false;
    }
    now[offset] ^= 1;
    return true;
}

static bool flip_in(const member *machine, const rtk_world *live, const rtk_type *type) {
    const rtk_game *game = machine->shown.game;
    long offset = first_number(game, type);
    if (offset < 0 || rtk_game_find_type(game, type->name)->audience != RTK_AUDIENCE_ALL) {
        return false;
    }
    if (type->role == RTK_ROLE_SINGLETON) {
        return flip_if_new(&machine->corrupt, live, (rtk_entity){0}, type, offset);
    }
    for (rtk_entity entity = {0}; rtk_world_next(live, type, &entity);) {
        if (flip_if_new(&machine->corrupt, live, entity, type, offset)) {
            return true;
        }
    }
    return false;
}

static void after_call(member *machine, const rtk_note *note) {
    corruption *plant = &machine->corrupt;
    for (const rtk_term *term = note->code->terms; term && term->op != RTK_OP_END; term++) {
        if (!plant->done_this_tick && term->op == RTK_OP_WRITE &&
            (!plant->type || same_type(plant->type, term->type))) {
            plant->done_this_tick = flip_in(machine, note->world, term->type);
        }
    }
    if (plant->done_this_tick && note->side == RTK_SIDE_SERVER) {
        corruption_end(machine);
    }
}

void corruption_note(member *machine, const rtk_note *note) {
    corruption *plant = &machine->corrupt;
    bool serves = machine->shown.headless && note->side == RTK_SIDE_SERVER;
    if (!serves && note->side != RTK_SIDE_CLIENT) {
        return;
    }
    if (note->kind == RTK_NOTE_TICK_END || note->kind == RTK_NOTE_ROLLBACK ||
        note->kind == RTK_NOTE_WORLD) {
        const rtk_world *older = plant->before;
        plant->before = rtk_world_retain(note->world);
        plant->done_this_tick = false;
        rtk_world_release(older);
    } else if (note->kind == RTK_NOTE_CALL_END && plant->before) {
        after_call(machine, note);
    } else if (note->kind == RTK_NOTE_DESYNC) {
        corruption_end(machine);
    }
}

void corruption_end(member *machine) {
    rtk_world_release(machine->corrupt.before);
    machine->corrupt = (corruption){0};
}
