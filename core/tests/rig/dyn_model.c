// Changes dynamic containers and their fixed twins, and compares the two.
#include "rig/dyn_model.h"

typedef struct Twins {
    rtk_heap *heap;
    Stock *stock;
    FixedStock *fixed;
    uint32_t number; // picks a place, a key or a size
    bool agree;
} Twins;

static bool same_crate(const Crate *crate, const FixedCrate *fixed) {
    return crate->parts.count == fixed->parts.count &&
           (!fixed->parts.count || !memcmp(rtk_dyn_list_items(&crate->parts), fixed->parts.items,
                                           fixed->parts.count * sizeof(uint16_t))) &&
           crate->note.length == strlen(fixed->note) &&
           strcmp(rtk_dyn_text_get(&crate->note), fixed->note) == 0;
}

static const char *stock_mismatch(const Stock *stock, const FixedStock *fixed) {
    uint32_t i = 0;
    RTK_DYN_EACH(item, &stock->list) {
        i += i < fixed->list.count && *item == fixed->list.items[i] ? 1 : 9999;
    }
    if (i != fixed->list.count || i != stock->list.count) {
        return "list";
    }
    i = 0;
    RTK_DYN_EACH_PAIR(key, value, &stock->map) {
        bool same = i < fixed->map.count && *key == fixed->map.keys[i];
        i += same && *value == fixed->map.values[i] ? 1 : 9999;
    }
    if (i != fixed->map.count || i != stock->map.count) {
        return "map";
    }
    for (i = 0; i <= fixed->tags.count; i++) {
        const char *tag = (const char *)rtk_dyn_set_at(&stock->tags, i);
        if (i < fixed->tags.count ? !tag || strcmp(tag, fixed->tags.keys[i]) != 0 : tag != NULL) {
            return "set";
        }
    }
    uint32_t cells = fixed->grid.width * fixed->grid.height;
    if (stock->grid.width != fixed->grid.width || stock->grid.height != fixed->grid.height ||
        (cells && memcmp(rtk_dyn_grid_cells(&stock->grid), fixed->grid.cells, cells) != 0)) {
        return "grid";
    }
    bool same = stock->crates.count == fixed->crates.count;
    for (i = 0; same && i < fixed->crates.count; i++) {
        same = same_crate(rtk_dyn_list_at(&stock->crates, i), &fixed->crates.items[i]);
    }
    return same ? NULL : "list of crates";
}

const char *dyn_model_mismatch(const Depot *depot, const FixedDepot *fixed) {
    const char *first = stock_mismatch(&depot->stocks[0], &fixed->stocks[0]);
    return fixed->misjudged ? "result or copy"
           : first          ? first
                            : stock_mismatch(&depot->stocks[1], &fixed->stocks[1]);
}

static void change_list(Twins *t, uint32_t kind) {
    uint32_t count = t->fixed->list.count, index = t->number % (count + 2);
    uint32_t room = RTK_COUNT_(t->fixed->list.items) - count;
    int32_t *items = t->fixed->list.items, item = (int32_t)t->number;
    if (kind == 0) {
        for (uint32_t i = 0; i < t->number % 400 && i < room; i++) {
            rtk_dyn_list_push(t->heap, &t->stock->list, item + (int32_t)i);
            rtk_list_push(&t->fixed->list, item + (int32_t)i);
        }
    } else if (kind == 1 && room) {
        t->agree = rtk_dyn_list_insert(t->heap, &t->stock->list, index, item) ==
                   rtk_list_insert(&t->fixed->list, index, item);
    } else if (kind == 2) {
        t->agree = rtk_dyn_list_remove(t->heap, &t->stock->list, index) ==
                   rtk_list_remove(&t->fixed->list, index);
    } else if (kind == 3) {
        t->agree = rtk_dyn_list_set(t->heap, &t->stock->list, index, item) == (index < count);
        items[index < count ? index : 0] = index < count ? item : items[0];
    } else if (kind == 4 && count) {
        uint32_t dropped = t->number % 8 ? t->number % 70 : index;
        t->stock->list.count = t->fixed->list.count -= dropped < count ? dropped : count;
    } else if (kind == 5) {
        rtk_dyn_list_shuffle(t->heap, &t->stock->list, &(rtk_random){t->number});
        rtk_list_shuffle(&t->fixed->list, &(rtk_random){t->number});
    }
}

// Keys come in clusters, so that branches appear at many digits.
static int64_t key_for(uint32_t number) {
    return ((int64_t)(number % 256) - 20) * ((int64_t)1 << (number / 256 % 4 * 13));
}

static void change_keys(Twins *t, uint32_t kind) {
    Stock *stock = t->stock;
    FixedStock *fixed = t->fixed;
    for (uint32_t n = t->number, end = n + 1 + (n % 3 ? 0 : n % 100); n < end; n++) {
        Tag tag;
        rtk_text_set(tag, "%.*s%x", (int)(n / 64 % 3), "\u00E9", n % 96);
        if (kind == 0 && fixed->map.count < RTK_COUNT_(fixed->map.keys)) {
            *rtk_dyn_map_add(t->heap, &stock->map, key_for(n)) += (uint8_t)n;
            int32_t index = rtk_map_add(&fixed->map, key_for(n));
            fixed->map.values[index] += (uint8_t)n;
        } else if (kind == 1) {
            t->agree &= rtk_dyn_map_remove(t->heap, &stock->map, key_for(n)) ==
                        rtk_map_remove(&fixed->map, key_for(n));
        } else if (kind == 2 && fixed->tags.count < RTK_COUNT_(fixed->tags.keys)) {
            t->agree &=
                rtk_dyn_set_add(t->heap, &stock->tags, tag) == rtk_set_add(&fixed->tags, tag);
        } else if (kind == 3) {
            t->agree &=
                rtk_dyn_set_remove(t->heap, &stock->tags, tag) == rtk_set_remove(&fixed->tags, tag);
        } else if (kind == 4 && fixed->map.count) {
            stock->map.count = --fixed->map.count;
        }
        t->agree &= !rtk_dyn_map_get(&stock->map, key_for(n * 7)) ==
                        (rtk_map_find(&fixed->map, key_for(n * 7)) < 0) &&
                    rtk_dyn_set_has(&stock->tags, tag) == rtk_set_has(&fixed->tags, tag);
    }
}

static void change_grid(Twins *t, uint32_t kind) {
    uint32_t x = t->number % 21, y = t->number / 21 % 21;
    if (kind == 0) {
        x = t->number % 2 ? t->fixed->grid.width : x;
        rtk_dyn_grid_resize(t->heap, &t->stock->grid, x, y);
        rtk_grid_resize(&t->fixed->grid, x, y);
        return;
    }
    uint8_t *cell = rtk_dyn_grid_edit(t->heap, &t->stock->grid, x, y / 2);
    uint8_t *twin = rtk_grid_at(&t->fixed->grid, x, y / 2);
    t->agree = !cell == !twin && cell == rtk_dyn_grid_at(&t->stock->grid, x, y / 2);
    if (cell && twin) {
        *cell = *twin = (uint8_t)t->number;
    }
}

static void change_crates(Twins *t, uint32_t kind) {
    uint32_t count = t->fixed->crates.count, index = count ? t->number % count : 0;
    FixedCrate *twin = &t->fixed->crates.items[index];
    if (count == 0 || (kind == 0 && count < RTK_COUNT_(t->fixed->crates.items))) {
        Crate copy = count ? *rtk_dyn_list_at(&t->stock->crates, index) : (Crate){0};
        FixedCrate fixed_copy = count ? *twin : (FixedCrate){0};
        rtk_dyn_list_push(t->heap, &t->stock->crates, copy);
        rtk_list_push(&t->fixed->crates, fixed_copy);
    } else if (kind == 0) {
        rtk_dyn_list_remove(t->heap, &t->stock->crates, index);
        rtk_list_remove(&t->fixed->crates, index);
    } else if (kind == 1) {
        Crate *crate = rtk_dyn_list_edit(t->heap, &t->stock->crates, index);
        uint32_t parts = t->number / 4 % 80;
        rtk_dyn_list_resize(t->heap, &crate->parts, parts);
        while (twin->parts.count < parts) {
            rtk_list_push(&twin->parts, 0);
        }
        twin->parts.count = parts;
        rtk_dyn_list_push(t->heap, &crate->parts, 0);
        *rtk_dyn_list_edit(t->heap, &crate->parts, parts / 2) = (uint16_t)t->number;
        rtk_list_push(&twin->parts, 0);
        twin->parts.items[parts / 2] = (uint16_t)t->number;
    } else {
        Crate crate = *rtk_dyn_list_at(&t->stock->crates, index);
        if (crate.note.length > 100) {
            rtk_dyn_text_set(t->heap, &crate.note, "%.9s", rtk_dyn_text_get(&crate.note));
            twin->note[9] = '\0';
        }
        rtk_dyn_text_append(t->heap, &crate.note, "%30u", t->number);
        rtk_text_set(twin->note, "%s%30u", twin->note, t->number);
        rtk_dyn_list_set(t->heap, &t->stock->crates, index, crate);
    }
}

void dyn_model_change(rtk_tick *tick, FixedDepot *fixed, rt_reader *script, uint32_t count) {
    Depot *depot = rtk_write(tick, Depot);
    Stock copies[2] = {0};
    static FixedStock fixed_copies[2];
    memset(fixed_copies, 0, sizeof fixed_copies);
    Stock *stocks[] = {&depot->stocks[0], &depot->stocks[1], &copies[0], &copies[1]};
    FixedStock *twins[] = {&fixed->stocks[0], &fixed->stocks[1], &fixed_copies[0],
                           &fixed_copies[1]};
    for (; count > 0; count--) {
        uint32_t byte = (uint32_t)rt_get_uint(script, 1), which = byte % 4, kind = byte / 4 % 21;
        Twins t = {rtk_heap_of(tick), stocks[which], twins[which], (uint32_t)rt_get_uint(script, 2),
                   true};
        if (kind < 6) {
            change_list(&t, kind);
        } else if (kind < 11) {
            change_keys(&t, kind - 6);
        } else if (kind < 13) {
            change_grid(&t, kind - 11);
        } else if (kind < 16) {
            change_crates(&t, kind - 13);
        } else if (kind < 19) {
            *stocks[t.number % 4] = *t.stock;
            *twins[t.number % 4] = *t.fixed;
        } else if (kind == 19) {
            t.agree = !stock_mismatch(t.stock, t.fixed);
        } else if (t.number % 16 == 0) {
            *t.stock = (Stock){0};
            *t.fixed = (FixedStock){0};
        }
        fixed->misjudged |= !t.agree;
    }
    fixed->misjudged |= stock_mismatch(&copies[0], &fixed_copies[0]) ||
                        stock_mismatch(&copies[1], &fixed_copies[1]);
}
