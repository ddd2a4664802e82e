// The rows that one client has been sent, in its own slots, with how each last changed. Both ends
// of a connection keep the same, so that a change can be sent as its difference from a prediction.
#ifndef RETICK_MATCH_HELD_ROWS_H
#define RETICK_MATCH_HELD_ROWS_H

#include "world/coder.h"
#include "world/idmap.h"
#include "world/store.h"

enum {
    RT_PREDICTED_WORDS = 32, // a row's later numbers are only expected to stay the same
    RT_MISS_SIZES = 3,
};

typedef struct rt_word_history {
    int32_t step; // in the row's last update
    uint8_t miss; // how far off the prediction was: not at all, a little, or more
} rt_word_history;

typedef struct rt_row_history {
    rtk_entity key;     // only its slot
    uint32_t tick, gap; // of its last update, and since the one before
    rt_word_history words[];
} rt_row_history;

typedef struct rt_word_odds {
    rt_odds stays[RT_MISS_SIZES];
    rt_number_odds miss[RT_MISS_SIZES];
} rt_word_odds;

// What the coder has learnt of one column.
typedef struct rt_column_odds {
    rt_odds row_changes[3]; // sooner than its last gap, just then, or later
    rt_number_odds page, patch_size;
    rt_word_odds words[];
} rt_column_odds;

typedef struct rt_held_column {
    rt_idmap histories; // rt_row_history
    uint32_t word_count;
    rt_odds has_page[2];  // its first, and another
    rt_column_odds *odds; // from its first change on
} rt_held_column;

typedef struct rt_held_rows {
    rt_store rows;
    rt_held_column *columns;
    rt_buffer from, to, patch, index; // room to work in
} rt_held_rows;

// It holds nothing at first. False if memory ran out; it can still be freed.
bool rt_held_rows_init(rt_held_rows *held, rt_storage *storage);
void rt_held_rows_free(rt_held_rows *held);

// Whether changes to the column's rows are coded. The others are sent whole.
bool rt_is_coded(const rt_columns *columns, uint32_t column);
// NULL if memory ran out.
rt_row_history *rt_history_of(rt_held_rows *held, uint32_t column, uint32_t slot);
// Starts and ends the histories of the rows that have come and gone since `earlier`.
void rt_track_rows(rt_held_rows *held, const rt_store *earlier, uint32_t tick);

// row_coder.c

// How many numbers of the type have a history and odds of their own.
uint32_t rt_count_words(const rt_type *type);
// Writes how the rows differ from `earlier`, which has the same ones.
void rt_write_changes(rt_held_rows *held, const rt_store *earlier, uint32_t tick, rt_buffer *out);
// Changes the rows, of which `earlier` is a snapshot. False if the bytes are damaged.
bool rt_read_changes(rt_held_rows *held, const rt_store *earlier, uint32_t tick, rt_reader in);

#endif
