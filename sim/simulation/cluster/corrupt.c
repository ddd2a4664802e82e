// Injects a desync by flipping a bit in a value that a machine's match code has just written.
//
// Worlds share the memory that a tick hasn't written to, and their hashes are cached. So a value is
// only changed if its address differs from that in the previous world. Such a value belongs to this
// tick alone, and hasn't been hashed yet.
#include "cluster/corrupt.h"

#include "checks/handlers.h"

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

static bool flip_if_new(const corruption *self, const rtk_world *live, rtk_entity entity,
                        const rtk_type *type, long offset) {
    const uint8_t *before = rtk_world_get(self->before, entity, type);
    uint8_t *now = (uint8_t *)rtk_world_get(live, entity, type);
    if (!before || !now || before == now) {
        return false;
    }
    now[offset] ^= 1;
    return true;
}

static bool flip_in(const corruption *self, const rtk_game *game, const rtk_world *live,
                    const rtk_type *type) {
    long offset = first_number(game, type);
    if (offset < 0 || rtk_game_find_type(game, type->name)->audience != RTK_AUDIENCE_ALL) {
        return false;
    }
    if (type->role == RTK_ROLE_SINGLETON) {
        return flip_if_new(self, live, (rtk_entity){0}, type, offset);
    }
    for (rtk_entity entity = {0}; rtk_world_next(live, type, &entity);) {
        if (!rtk_game_hides(game, entity) && flip_if_new(self, live, entity, type, offset)) {
            return true;
        }
    }
    return false;
}

static void after_call(corruption *self, const rtk_game *game, const rtk_note *note) {
    for (const rtk_term *term = note->code->terms; term && term->op != RTK_OP_END; term++) {
        if (!self->done_this_tick && term->op == RTK_OP_WRITE &&
            (!self->type || same_type(self->type, term->type))) {
            self->done_this_tick = flip_in(self, game, note->world, term->type);
        }
    }
    if (self->done_this_tick && note->side == RTK_SIDE_SERVER) {
        corruption_end(self);
    }
}

void corruption_note(corruption *self, const cluster_machine *machine, const rtk_note *note) {
    bool is_dedicated_server = machine->headless && note->side == RTK_SIDE_SERVER;
    if (!is_dedicated_server && note->side != RTK_SIDE_CLIENT) {
        return;
    }
    if (note->kind == RTK_NOTE_TICK_END || note->kind == RTK_NOTE_ROLLBACK ||
        note->kind == RTK_NOTE_WORLD) {
        const rtk_world *older = self->before;
        self->before = rtk_world_retain(note->world);
        self->done_this_tick = false;
        rtk_world_release(older);
    } else if (note->kind == RTK_NOTE_CALL_END && self->before) {
        after_call(self, machine->game, note);
    } else if (note->kind == RTK_NOTE_DESYNC) {
        corruption_end(self);
    }
}

void corruption_end(corruption *self) {
    rtk_world_release(self->before);
    *self = (corruption){0};
}
