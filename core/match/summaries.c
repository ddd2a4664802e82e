// Keeping the public summaries of restricted numbers up to date.
#include "match/authority.h"
#include "match/ecs.h"
#include "world/quantize.h"
#include "world/walk.h"

#include "world/bytes.h"

static double read_number(rt_locator locator, const uint8_t *row) {
    rtk_items number = locator.field->values;
    rt_leaf leaf = {.field = locator.field, .kind = number.kind, .size = number.size};
    rtk_scalar value = rt_leaf_scalar(&leaf, row + locator.field->offset);
    return number.kind == RTK_KIND_INT    ? (double)(int64_t)value.bits
           : number.kind == RTK_KIND_UINT ? (double)value.bits
                                          : value.real;
}

static double within(double value, double low, double high) {
    return value > high ? high : value >= low ? value : low; // NaN gets `low`
}

static uint64_t rounded_bits(double value, bool is_signed) {
    if (!is_signed && value >= 0x1p63) {
        return value < 0x1p64 ? (uint64_t)value : UINT64_MAX;
    }
    return (uint64_t)rtk_to_int64(value + (value < 0 ? -0.5 : 0.5));
}

static void write_summary(const rt_summary *summary, const uint8_t *from, uint8_t *to) {
    const rtk_field *field = summary->result.field;
    rtk_items number = field->values;
    double value = read_number(summary->value, from);
    bool is_share = summary->maximum.field != NULL;
    if (is_share) {
        double maximum = read_number(summary->maximum, from);
        value = maximum > 0 ? within(value / maximum, 0, 1) : 0;
    }
    to += field->offset;
    if (number.kind == RTK_KIND_FLOAT) {
        memcpy(to, &(float){(float)value}, sizeof(float));
    } else if (number.kind == RTK_KIND_DOUBLE) {
        memcpy(to, &value, sizeof value);
    } else {
        bool is_signed = number.kind == RTK_KIND_INT;
        double largest = (double)(UINT64_MAX >> (64 - 8 * number.size + is_signed));
        double high = field->min < field->max ? field->max : largest;
        double low = field->min < field->max ? field->min : is_signed ? -largest : 0;
        value = within(is_share ? value * high : value, low, high);
        rt_store_uint(to, rounded_bits(value, is_signed), number.size);
    }
}

static void summarize_page(rt_store *store, const rt_summary *summary, uint32_t page) {
    const rt_type *to = summary->result.type;
    uint16_t from_column = summary->value.type->column[RT_MATCH];
    rt_mask rows = *rt_present(rt_page_at(store, from_column, page));
    for (uint32_t row; rt_mask_take(&rows, &row);) {
        uint32_t slot = page * RT_PAGE_ROWS + row;
        bool is_new = !rt_row(store, to->column[RT_MATCH], slot);
        uint8_t *result = rt_put_row(store, to->column[RT_MATCH], slot);
        if (!result) {
            return;
        }
        if (is_new) {
            memcpy(result, to->info.defaults, to->size);
        }
        write_summary(summary, rt_row(store, from_column, slot), result);
        rt_round_value(to, result);
    }
}

void rt_update_summaries(rt_ecs *ecs, const rt_store *before) {
    const rtk_game *game = ecs->match.game;
    for (uint32_t i = 0; i < RT_COUNT(game->summaries, rt_summary); i++) {
        const rt_summary *summary = &RT_ITEMS(game->summaries, rt_summary)[i];
        // The result's own pages count too, as other code may have written or removed it.
        uint16_t columns[] = {summary->value.type->column[RT_MATCH],
                              summary->result.type->column[RT_MATCH]};
        rt_changed_pages changed = {0};
        while (rt_next_changed_page(before, &ecs->live.store, columns, 2, &changed)) {
            summarize_page(&ecs->live.store, summary, changed.page);
        }
    }
}
