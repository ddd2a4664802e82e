// A machine's journal: a log of its local handlers' calls and of changes to its match, which
// scenarios and reports query after the fact.
#ifndef RETICK_CLUSTER_JOURNAL_H
#define RETICK_CLUSTER_JOURNAL_H

#include <retick/frame.h>
#include <retick/observe.h>

// The first five are calls of the game's local handlers, one entry for each handler that ran. A
// game with no handler for Hidden has no such entries.
typedef enum journal_kind {
    JOURNAL_SHOWN,
    JOURNAL_HIDDEN,
    JOURNAL_FORGOTTEN, // type, data: the local fields
    JOURNAL_GAP,       // type, data: an rtk_gap
    JOURNAL_EVENT,     // type, data: any other event, of the match or local. fate, number: its id
    JOURNAL_ROLLBACK,  // tick: the one restored. number: how many were undone
    JOURNAL_WORLD,     // a whole world arrived, on joining or as a repair
    JOURNAL_DESYNC,    // the machine found that its world isn't the server's
    JOURNAL_STATE,     // number: the new rtk_state
    JOURNAL_SELF,      // entity, text: the groups. number: the last command taken
    JOURNAL_WARNING,   // text. number: the player that it is about
    JOURNAL_KIND_COUNT
} journal_kind;

typedef struct journal_entry {
    journal_kind kind;
    uint64_t time_us;
    uint64_t frame; // the machine's frame that is running, or else its latest; from 1
    uint32_t tick;  // a match event's own, or else the one presented
    rtk_entity entity;
    rtk_local_entity local_entity;
    const char *handler; // or NULL
    bool verified;       // the handler follows the confirmed world
    rtk_fate fate;
    uint64_t number;
    const rtk_type *type; // for a handler's entry, unless said above: the event's
    const void *data;     // from rtk_value_copy; NULL if the type has no fields
    const char *text;
} journal_entry;

enum {
    JOURNAL_KEPT_ENTRIES = 1 << 16 // the latest, for each machine
};

typedef struct journal journal;

// Entries are numbered from 0. Those from journal_first up to journal_end are still kept.
uint64_t journal_first(const journal *log);
uint64_t journal_end(const journal *log);
// NULL if it isn't kept. Valid until the cluster next changes.
const journal_entry *journal_at(const journal *log, uint64_t index);
// "Shown", "Rollback" and so on.
const char *journal_kind_name(journal_kind kind);

// For the cluster. The games whose notes it took must outlive the journal.
journal *journal_create(void);
void journal_destroy(journal *log);
void journal_note(journal *log, uint64_t now_us, uint64_t frame, const rtk_note *note);
// A hash of all entries, including those that are no longer kept.
uint64_t journal_digest(const journal *log);

#endif
