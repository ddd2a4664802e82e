// Turns a machine's notes into journal entries, and keeps the latest of them.
#include "cluster/journal.h"

#include "base/digest.h"
#include "checks/handlers.h"
#include "values/value_digest.h"

#include <retick/inspect.h>
#include <stdlib.h>

struct journal {
    ARRAY_OF(journal_entry) ring;
    uint64_t end, digest;
};

journal *journal_create(void) {
    return must_allocate(1, sizeof(journal));
}

void journal_destroy(journal *log) {
    for (size_t i = 0; i < log->ring.count; i++) {
        free((void *)log->ring.items[i].data);
        free((char *)log->ring.items[i].text);
    }
    free(log->ring.items);
    free(log);
}

uint64_t journal_first(const journal *log) {
    return log->end - log->ring.count;
}

uint64_t journal_end(const journal *log) {
    return log->end;
}

const journal_entry *journal_at(const journal *log, uint64_t index) {
    return index >= journal_first(log) && index < log->end
               ? &log->ring.items[index % JOURNAL_KEPT_ENTRIES]
               : NULL;
}

uint64_t journal_digest(const journal *log) {
    return log->digest;
}

const char *journal_kind_name(journal_kind kind) {
    static const char *const names[JOURNAL_KIND_COUNT] = {
        [JOURNAL_SHOWN] = "Shown", [JOURNAL_HIDDEN] = "Hidden",   [JOURNAL_FORGOTTEN] = "Forgotten",
        [JOURNAL_GAP] = "Gap",     [JOURNAL_EVENT] = "Event",     [JOURNAL_ROLLBACK] = "Rollback",
        [JOURNAL_WORLD] = "World", [JOURNAL_DESYNC] = "Desync",   [JOURNAL_STATE] = "State",
        [JOURNAL_SELF] = "Self",   [JOURNAL_WARNING] = "Warning",
    };
    return names[kind];
}

static void add(journal *log, journal_entry entry) {
    uint64_t numbers[] = {
        entry.kind,
        entry.time_us,
        entry.frame,
        entry.tick,
        entry.fate,
        entry.number,
        entry.local_entity.slot,
        entry.local_entity.generation,
    };
    uint64_t digest = digest_bytes(log->digest, numbers, sizeof numbers);
    digest = digest_text(digest_entity(digest, entry.entity), entry.handler);
    log->digest = digest_value(digest_text(digest, entry.text), entry.type, entry.data);
    entry.text = must_copy(entry.text);

    size_t size = entry.type && entry.data ? rtk_value_copy(entry.type, entry.data, NULL, 0) : 0;
    void *copy = size ? must_allocate(1, size) : NULL;
    if (copy) {
        rtk_value_copy(entry.type, entry.data, copy, size);
    }
    entry.data = copy;
    if (log->ring.count < JOURNAL_KEPT_ENTRIES) {
        *ARRAY_PUSH(&log->ring) = (journal_entry){0};
    }
    journal_entry *slot = &log->ring.items[log->end++ % JOURNAL_KEPT_ENTRIES];
    free((void *)slot->data);
    free((char *)slot->text);
    *slot = entry;
}

static void add_call(journal *log, journal_entry entry, const rtk_note *note) {
    switch (handler_kind_of_call(note)) {
    case HANDLER_SHOWN: entry.kind = JOURNAL_SHOWN; break;
    case HANDLER_HIDDEN: entry.kind = JOURNAL_HIDDEN; break;
    case HANDLER_FORGOTTEN: entry.kind = JOURNAL_FORGOTTEN; break;
    case HANDLER_GAP: entry.kind = JOURNAL_GAP; break;
    default: entry.kind = JOURNAL_EVENT; break;
    }
    entry.entity = note->entity;
    entry.local_entity = note->local_entity;
    entry.handler = note->code->name;
    entry.verified = handler_is_verified(note->code);
    entry.fate = (rtk_fate)note->fate;
    entry.type = entry.kind == JOURNAL_FORGOTTEN ? handler_fields(note->code) : note->code->on;
    entry.data = note->data;
    add(log, entry);
}

void journal_note(journal *log, uint64_t now_us, uint64_t frame, const rtk_note *note) {
    // Most notes are of these kinds, so returning before the entry is set up saves time.
    if (note->kind == RTK_NOTE_VIEW_BEGIN || note->kind == RTK_NOTE_VIEW_END ||
        note->kind == RTK_NOTE_CALL_END) {
        return;
    }
    journal_entry entry = {
        .time_us = now_us, .frame = frame, .tick = note->tick, .number = note->number};
    switch (note->kind) {
    case RTK_NOTE_CALL_BEGIN:
        if (note->side == RTK_SIDE_LOCAL) {
            add_call(log, entry, note);
        }
        return;
    case RTK_NOTE_ROLLBACK: entry.kind = JOURNAL_ROLLBACK; break;
    case RTK_NOTE_DESYNC: entry.kind = JOURNAL_DESYNC; break;
    case RTK_NOTE_STATE: entry.kind = JOURNAL_STATE; break;
    case RTK_NOTE_SELF:
        entry.kind = JOURNAL_SELF;
        entry.entity = note->entity;
        entry.text = note->text;
        break;
    case RTK_NOTE_WARNING:
        entry.kind = JOURNAL_WARNING;
        entry.number = note->player.number;
        entry.text = note->text;
        break;
    case RTK_NOTE_WORLD:
        if (note->side != RTK_SIDE_CLIENT) {
            return;
        }
        entry.kind = JOURNAL_WORLD;
        break;
    default: return;
    }
    add(log, entry);
}
