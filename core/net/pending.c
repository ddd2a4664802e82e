// A client's commands that the server hasn't acknowledged: keeping, predicting and sending them.
#include "match/orders.h"
#include "net/prediction.h"

// An order's bytes go on with its description, and then with the command as it was last predicted.
static size_t allocated_bytes(const rt_pending *pending) {
    return pending->description_size ? 2 * (size_t)pending->size + pending->description_size
                                     : pending->size;
}

static rtk_bytes description_of(const rt_pending *pending) {
    return (rtk_bytes){pending->bytes + pending->size, pending->description_size};
}

rtk_bytes rt_pending_as_predicted(const rt_pending *pending) {
    return (rtk_bytes){pending->bytes + allocated_bytes(pending) - pending->size, pending->size};
}

bool rt_add_pending(rt_prediction *self, rtk_bytes command, uint64_t number) {
    rt_memory *memory = self->endpoint->memory;
    rtk_player sender = {self->player_slot + 1};
    rt_pending added = {.number = number, .tick = self->sampled_tick + 1};
    rt_buffer bytes = rt_growing(memory);
    rt_put_bytes(&bytes, command.data, command.size);
    added.id = rt_tag_command(self->match, sender, added.tick, number, &bytes);
    added.size = (uint32_t)bytes.size;
    if (self->confirmed) {
        rt_describe_order(self->confirmed, (rtk_command){sender, command}, &bytes);
    }
    added.description_size = (uint32_t)bytes.size - added.size;
    added.bytes = bytes.failed ? NULL : rt_alloc(memory, allocated_bytes(&added));
    rt_pending *pending = added.bytes ? RT_PUSH(self->pending, rt_pending) : NULL;
    if (pending) {
        memcpy(added.bytes, bytes.data, bytes.size);
        *pending = added;
    } else {
        rt_free(memory, added.bytes, allocated_bytes(&added));
    }
    rt_buffer_free(&bytes);
    return pending != NULL;
}

void rt_drop_pending(rt_prediction *self, uint32_t count) {
    const rt_pending *pending = RT_ITEMS(self->pending, rt_pending);
    for (uint32_t i = 0; i < count; i++) {
        rt_free(self->endpoint->memory, pending[i].bytes, allocated_bytes(&pending[i]));
    }
    rt_buffer_cut(&self->pending, 0, count * sizeof *pending);
    self->pending_predicted -= count < self->pending_predicted ? count : self->pending_predicted;
}

bool rt_prepare_pending(rt_prediction *self, const rt_pending *pending, bool has_command_in_tick) {
    if (!pending->description_size) {
        return true;
    }
    uint8_t *command = pending->bytes + pending->size + pending->description_size;
    memcpy(command, pending->bytes, pending->size);
    rt_order order = {{self->player_slot + 1},
                      description_of(pending),
                      command,
                      pending->size,
                      has_command_in_tick};
    return rt_resolve_order(self->match, &order) != RT_ORDER_WAITS;
}

void rt_send_pending(const rt_prediction *self, const rt_pending *pending, rt_outbound *out) {
    rt_buffer body = rt_growing(self->endpoint->memory);
    rt_put_uint(&body, pending->tick, 4);
    if (pending->description_size) {
        rt_put_sized(&body, description_of(pending).data, pending->description_size);
    }
    rt_put_bytes(&body, pending->bytes, pending->size);
    rt_outbound_write(out, pending->description_size ? RT_ORDER : RT_COMMAND, rt_bytes_of(&body));
    rt_buffer_free(&body);
}
