// Converts keys between the form that callers pass and the form that is stored, and orders them.
#include "world/keys.h"

#include "world/utf8.h"

#include <string.h>

// An integer is widened to 128 bits, and counted from the lowest, so that keys of all kinds but
// text order by `high` and then `low`.
enum {
    NEGATIVE = 0,
    NOT_NEGATIVE = 1
};

typedef union stored_key {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    rtk_player player;
    rtk_entity entity;
    rtk_local_entity local_entity;
} stored_key;

static uint64_t pair(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

rtk_key_ rtk_int_key_(int64_t key) {
    return (rtk_key_){RTK_KIND_INT, key < 0 ? NEGATIVE : NOT_NEGATIVE, (uint64_t)key, NULL};
}

rtk_key_ rtk_uint_key_(uint64_t key) {
    return (rtk_key_){RTK_KIND_UINT, NOT_NEGATIVE, key, NULL};
}

rtk_key_ rtk_player_key_(rtk_player key) {
    return (rtk_key_){RTK_KIND_PLAYER, 0, key.number, NULL};
}

rtk_key_ rtk_entity_key_(rtk_entity key) {
    return (rtk_key_){RTK_KIND_ENTITY, pair(key.slot, key.generation), pair(key.born, key.digest),
                      NULL};
}

rtk_key_ rtk_local_entity_key_(rtk_local_entity key) {
    return (rtk_key_){RTK_KIND_LOCAL_ENTITY, pair(key.slot, key.generation), 0, NULL};
}

rtk_key_ rtk_text_key_(const char *key) {
    return (rtk_key_){key ? RTK_KIND_TEXT : RTK_KIND_NONE, 0, 0, key};
}

static bool is_integer(rtk_kind kind) {
    return kind == RTK_KIND_INT || kind == RTK_KIND_UINT;
}

bool rt_is_key_kind(rtk_kind kind) {
    return is_integer(kind) || kind == RTK_KIND_PLAYER || kind == RTK_KIND_ENTITY ||
           kind == RTK_KIND_LOCAL_ENTITY || kind == RTK_KIND_TEXT;
}

static size_t size_within_union(size_t size) {
    return size < sizeof(stored_key) ? size : sizeof(stored_key);
}

rtk_key_ rt_load_key(rtk_kind kind, size_t size, const void *stored) {
    if (kind == RTK_KIND_TEXT) {
        return rtk_text_key_(stored);
    }
    stored_key as = {.entity = {0}};
    memcpy(&as, stored, size_within_union(size));
    switch (kind) {
    case RTK_KIND_INT:
        return rtk_int_key_(size == 1 ? as.i8 : size == 2 ? as.i16 : size == 4 ? as.i32 : as.i64);
    case RTK_KIND_PLAYER: return rtk_player_key_(as.player);
    case RTK_KIND_ENTITY: return rtk_entity_key_(as.entity);
    case RTK_KIND_LOCAL_ENTITY: return rtk_local_entity_key_(as.local_entity);
    default:
        return rtk_uint_key_(size == 1 ? as.u8 : size == 2 ? as.u16 : size == 4 ? as.u32 : as.u64);
    }
}

void rt_store_key(rtk_key_ key, rtk_kind kind, size_t size, void *stored) {
    if (kind == RTK_KIND_TEXT) {
        size_t length = strlen(key.text);
        memmove(stored, key.text, length);
        memset((char *)stored + length, 0, size - length);
        return;
    }
    stored_key as = {.entity = {0}};
    if (kind == RTK_KIND_ENTITY || kind == RTK_KIND_LOCAL_ENTITY) {
        // A local entity's members are an entity's first two.
        as.entity = (rtk_entity){(uint32_t)(key.high >> 32), (uint32_t)key.high,
                                 (uint32_t)(key.low >> 32), (uint32_t)key.low};
    } else if (size == 1) {
        as.u8 = (uint8_t)key.low;
    } else if (size == 2) {
        as.u16 = (uint16_t)key.low;
    } else if (size == 4) {
        as.u32 = (uint32_t)key.low;
    } else {
        as.u64 = key.low;
    }
    memcpy(stored, &as, size_within_union(size));
}

static int compare_to_stored_key(rtk_key_ key, rtk_kind kind, size_t size, const void *stored) {
    if (kind == RTK_KIND_TEXT) {
        return strncmp(key.text, stored, size);
    }
    rtk_key_ other = rt_load_key(kind, size, stored);
    if (key.high != other.high) {
        return key.high < other.high ? -1 : 1;
    }
    return (key.low > other.low) - (key.low < other.low);
}

int rt_compare_keys(rtk_kind kind, size_t size, const void *a, const void *b) {
    if (kind == RTK_KIND_TEXT) {
        return strncmp(a, b, size);
    }
    return compare_to_stored_key(rt_load_key(kind, size, a), kind, size, b);
}

bool rt_search_keys(const uint8_t *stored, uint32_t count, size_t stride, rtk_items keys,
                    rtk_key_ key, uint32_t *index) {
    uint32_t low = 0;
    uint32_t high = count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        int order = compare_to_stored_key(key, keys.kind, keys.size, stored + middle * stride);
        if (order == 0) {
            *index = middle;
            return true;
        }
        if (order < 0) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    *index = low;
    return false;
}

bool rt_key_fits(rtk_key_ key, rtk_kind kind, size_t size) {
    if (is_integer(kind) && is_integer(key.kind)) {
        stored_key narrowed;
        rt_store_key(key, kind, size, &narrowed);
        return compare_to_stored_key(key, kind, size, &narrowed) == 0;
    }
    if (kind == RTK_KIND_TEXT && key.kind == RTK_KIND_TEXT) {
        const char *end = memchr(key.text, 0, size);
        return end && rt_valid_utf8(key.text, (size_t)(end - key.text));
    }
    return key.kind == kind && rt_is_key_kind(kind);
}
