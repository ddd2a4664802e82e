// Makes a logged call of a lockstep game again.
#include "game/adapter_internal.h"
#include "game/lockstep.h"

static void skip_item(rtk_visitor *visitor, const char *name, int index) {
    (void)visitor, (void)name, (void)index;
}

static void skip_end(rtk_visitor *visitor) {
    (void)visitor;
}

static void skip_integer(rtk_visitor *visitor, const char *name, int64_t value) {
    (void)visitor, (void)name, (void)value;
}

static void skip_real(rtk_visitor *visitor, const char *name, double value) {
    (void)visitor, (void)name, (void)value;
}

static void skip_bytes(rtk_visitor *visitor, const char *name, const void *bytes, size_t size) {
    (void)visitor, (void)name, (void)bytes, (void)size;
}

uint64_t lockstep_call(adapter_copy *copy, const logged_call *call, const void *inputs) {
    static rtk_visitor skipper = {sizeof skipper, skip_item, skip_end,
                                  skip_integer,   skip_real, skip_bytes};
    const rtk_adapter *game = &copy->wrapper;
    copy->is_replay = call->is_replay;
    adapter_set_players(copy, call->players);
    switch (call->kind) {
    case CALL_CREATE: adapter_create_standalone(copy, call->number); break;
    case CALL_ADVANCE: game->advance(copy, inputs, call->number); break;
    case CALL_FRAME: game->frame(copy, (int)call->number, call->dt); break;
    case CALL_HASH: return game->hash(copy);
    case CALL_DESCRIBE: game->describe(copy, &skipper); return copy->described;
    case CALL_DESTROY: game->destroy(copy); break;
    }
    return 0;
}
