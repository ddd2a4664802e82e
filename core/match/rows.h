// What stands behind a cursor over a query, which differs between a tick and a frame.
#ifndef RETICK_MATCH_ROWS_H
#define RETICK_MATCH_ROWS_H

#include "match/game.h"

typedef enum rt_rows_access {
    RT_ROWS_READ,
    RT_ROWS_WRITE,
    RT_ROWS_VERIFIED
} rt_rows_access;

typedef struct rtk_rows_source {
    // As rt_select_from_page.
    bool (*select)(void *context, const rt_access *query, uint32_t *page, rt_mask *selected);
    const rtk_entity *(*entities)(void *context, const rt_access *query, uint32_t page);
    // The run that starts at a slot, or NULL with an error.
    void *(*column)(void *context, const rt_access *query, const rtk_type *type,
                    rt_rows_access access, uint32_t slot, uint32_t count);
} rtk_rows_source;

// With no query, the cursor is over nothing.
static inline rtk_rows rt_rows_of(const rtk_rows_source *source, void *context,
                                  const rt_access *query) {
    return (rtk_rows){.cursor_ = {query ? source : NULL, context, .selection = query}};
}

#endif
