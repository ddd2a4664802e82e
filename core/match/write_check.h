// Finds game code that writes to the match through a read-only pointer, or through one that it kept
// after its call returned. It runs only for an observer that asks for RTK_NOTE_CHECK_WRITES.
//
// What a call is given to read is checksummed before and after the call. A page that any call was
// given is then watched: it gets a checksum and one more reference, so that every proper write goes
// to a copy, and any change to the page itself is a fault.
//
// It doesn't see a kept pointer into local state, nor a write that changes no byte. Large values
// are checksummed only in a sample of the calls, so a write to one may be found later.
#ifndef RETICK_MATCH_WRITE_CHECK_H
#define RETICK_MATCH_WRITE_CHECK_H

#include "match/game.h"
#include "match/simulation.h"
#include "world/store.h"

typedef struct rt_write_check {
    rtk_match *match; // NULL while the check is off
    rt_store *live;
    rt_storage *storage;      // the live world's
    rt_buffer read_only;      // what the running call was given to read
    rt_buffer writable;       // the pages that it was given to write
    rt_buffer large_writable; // the same for the running tick
    rt_buffer watched;
    size_t watched_bytes;
    rtk_random random;
    uint32_t next_watched; // where the search for unused pages goes on
    uint32_t newly_watched;
    uint32_t round;      // counts the ticks run
    size_t budget_bytes; // left for checking all watched pages after each call
    bool has_reported;
} rt_write_check;

// Turns it on if the match's observer asks. Call it before the world has any page.
void rt_write_check_init(rt_write_check *check, rtk_match *match, rt_store *live);
void rt_write_check_free(rt_write_check *check);

static inline bool rt_checks_writes(const rt_write_check *check) {
    return check->match != NULL;
}

// The rest needs the check to be on.

// The running call may only read these values, which may be NULL.
void rt_check_read_only(rt_write_check *check, const rt_type *type, const void *values,
                        uint32_t count);
// Call it before the running call is given rows of the live world, from `slot` on in one page.
void rt_check_rows(rt_write_check *check, uint32_t column, uint32_t slot, uint32_t count,
                   bool writable);
// Watches the page of a row that local code is given, if the check is on for the world's match.
void rt_watch_row(const rt_store *world, uint32_t column, uint32_t slot);

void rt_check_before_tick(rt_write_check *check);
void rt_check_after_call(rt_write_check *check, const rtk_declaration *code);
// The match's setup counts as a tick.
void rt_check_after_tick(rt_write_check *check);
// Checks all watched pages, as the match ends.
void rt_check_watched_pages(rt_write_check *check);

#endif
