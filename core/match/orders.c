// Lists the predicted entities in a command, and replaces them.
//
//     description: for each spawn, sources first: the spawn, its ticks after `base`, and its ranks
#include "match/orders.h"

#include "match/ecs.h"
#include "world/codec.h"
#include "world/items.h"
#include "world/keys.h"
#include "world/walk.h"

uint32_t rt_tag_command(const rtk_match *match, rtk_player sender, uint32_t tick, uint64_t number,
                        rt_buffer *command) {
    if (!match->spawns || command->size + RT_TAG_BYTES > RTK_MAX_COMMAND_BYTES) {
        return 0;
    }
    uint32_t tag = tick % (1U << RT_ID_TICK_BITS) << RT_ID_NUMBER_BITS |
                   (uint32_t)(number % (1U << RT_ID_NUMBER_BITS));
    rt_put_uint(command, tag, RT_TAG_BYTES);
    return sender.number << RT_ID_PLAYER_SHIFT | tag;
}

// ---- Describing

typedef struct listing {
    const rtk_world *confirmed;
    rt_buffer spawns; // rt_predicted_spawn
} listing;

static bool list_leaf(rt_walk *walk, const rt_leaf *leaf) {
    listing *self = walk->context;
    if (leaf->kind == RTK_KIND_ENTITY) {
        rtk_entity entity = rt_leaf_scalar(leaf, leaf->left).entity;
        if (!rt_alive(rt_store_of(self->confirmed), entity)) {
            rt_list_predicted(self->confirmed->match->spawns, self->confirmed->tick, entity, 0,
                              &self->spawns);
        }
    }
    return true;
}

void rt_describe_order(const rtk_world *confirmed, rtk_command command, rt_buffer *out) {
    rtk_match *match = confirmed->match;
    char problem[RTK_PROBLEM_BYTES];
    const rt_type *type;
    const void *value =
        match->spawns ? rt_decode_command((rt_ecs *)match, command, &type, problem) : NULL;
    if (!value || !type->has_entity) {
        return;
    }
    listing self = {confirmed, rt_growing(&match->memory)};
    rt_walk_values(&(rt_walk){.leaf = list_leaf, .context = &self}, type, value, value);
    for (uint32_t i = 0; i < RT_COUNT(self.spawns, rt_predicted_spawn); i++) {
        const rt_predicted_spawn *predicted = &RT_ITEMS(self.spawns, rt_predicted_spawn)[i];
        rt_write_spawn(&predicted->spawn, out);
        rt_put_varint(out, predicted->spawn.entity.born - predicted->base);
        rt_put_varint(out, predicted->rank);
        rt_put_varint(out, predicted->rank_in_tick);
        rt_put_varint(out, predicted->count_in_tick);
        rt_put_varint(out, predicted->twin_rank);
    }
    rt_buffer_free(&self.spawns);
}

static bool read_description(rtk_bytes description, rt_buffer *spawns) {
    rt_reader in = rt_reading(description.data, description.size);
    for (uint32_t count = 0; in.left && !in.failed; count++) {
        rt_predicted_spawn predicted = {.spawn = rt_read_spawn(&in)};
        predicted.base =
            predicted.spawn.entity.born - rt_get_below(&in, RT_MAX_PREDICTED_TICKS + 1);
        predicted.rank = rt_get_below(&in, UINT32_MAX);
        predicted.rank_in_tick = rt_get_below(&in, UINT32_MAX);
        predicted.count_in_tick = rt_get_below(&in, UINT32_MAX);
        predicted.twin_rank = rt_get_below(&in, UINT32_MAX);
        in.failed |= count == RT_MAX_ORDER_SPAWNS || !rt_is_spawn(&predicted.spawn);
        rt_put_bytes(spawns, &predicted, sizeof predicted);
    }
    return !in.failed;
}

// ---- Replacing. These walks are over a decoded copy, which is only encoded again.

static bool replace_leaf(rt_walk *walk, const rt_leaf *leaf) {
    const rt_buffer *spawns = walk->context;
    for (uint32_t i = 0; leaf->kind == RTK_KIND_ENTITY && i < RT_COUNT(*spawns, rt_predicted_spawn);
         i++) {
        const rt_predicted_spawn *predicted = &RT_ITEMS(*spawns, rt_predicted_spawn)[i];
        if (memcmp(leaf->left, &predicted->spawn.entity, sizeof(rtk_entity)) == 0) {
            memcpy((uint8_t *)leaf->left, &predicted->found, sizeof(rtk_entity));
            break;
        }
    }
    return true;
}

static bool skip_leaf(rt_walk *walk, const rt_leaf *leaf) {
    (void)walk;
    (void)leaf;
    return true;
}

// Two keys can have become one entity. The second is changed into one that doesn't exist.
static bool sort_keys(rt_walk *walk, const rtk_field *field, const uint8_t *at) {
    (void)walk;
    bool is_map = field->form == RTK_FORM_MAP;
    bool has_entity_keys = (is_map || field->form == RTK_FORM_SET) &&
                           (is_map ? field->keys : field->values).kind == RTK_KIND_ENTITY;
    for (uint32_t i = 1; has_entity_keys && i < rt_item_count(field, at);) {
        rt_span before = rt_span_at(field, at, i - 1), here = rt_span_at(field, at, i);
        int order = rt_compare_keys(RTK_KIND_ENTITY, sizeof(rtk_entity), before.keys, here.keys);
        if (order == 0) {
            uint8_t *digest = (uint8_t *)here.keys + offsetof(rtk_entity, digest);
            rt_store_uint(digest, rt_load_uint(digest, 4) + 1, 4);
        } else if (order > 0) {
            rt_swap_bytes((uint8_t *)before.keys, (uint8_t *)here.keys, sizeof(rtk_entity));
            rt_swap_bytes((uint8_t *)before.values, (uint8_t *)here.values,
                          is_map ? field->values.size : 0);
            i -= i > 1;
        } else {
            i++;
        }
    }
    return true;
}

static bool has_changes(const rt_buffer *spawns) {
    for (uint32_t i = 0; i < RT_COUNT(*spawns, rt_predicted_spawn); i++) {
        const rt_predicted_spawn *predicted = &RT_ITEMS(*spawns, rt_predicted_spawn)[i];
        if (!rtk_same_entity(predicted->found, predicted->spawn.entity)) {
            return true;
        }
    }
    return false;
}

// An invalid command is left for the caller's own check.
static void replace_entities(rtk_match *match, const rt_order *order, rt_buffer *spawns) {
    char problem[RTK_PROBLEM_BYTES];
    const rt_type *type;
    rtk_command command = {order->sender, {order->command, order->size}};
    const void *value = rt_decode_command((rt_ecs *)match, command, &type, problem);
    if (!value) {
        return;
    }
    rt_walk_values(&(rt_walk){.leaf = replace_leaf, .context = spawns}, type, value, value);
    rt_walk_values(&(rt_walk){.leaf = skip_leaf, .container = sort_keys}, type, value, value);
    rt_buffer encoded = rt_growing(&match->memory);
    rt_put_varint(&encoded, type->command_index);
    rt_encode(type, value, 1, &encoded);
    if (!encoded.failed && encoded.size <= order->size) {
        memcpy(order->command, encoded.data, encoded.size); // the tag stays
    }
    rt_buffer_free(&encoded);
}

rt_order_state rt_resolve_order(rtk_match *match, const rt_order *order) {
    rt_buffer spawns = rt_growing(&match->memory);
    rt_order_state state = RT_ORDER_READY;
    if (!match->spawns || !read_description(order->description, &spawns)) {
        state = RT_ORDER_DAMAGED;
    } else if (!rt_find_spawns(match, order->sender, order->has_command_in_tick, &spawns)) {
        state = RT_ORDER_WAITS;
    } else if (has_changes(&spawns)) {
        replace_entities(match, order, &spawns);
    }
    rt_buffer_free(&spawns);
    return state;
}
