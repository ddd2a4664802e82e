// Sending notes to an observer, at the cost of one test when nobody wants them.
#ifndef RETICK_MATCH_NOTES_H
#define RETICK_MATCH_NOTES_H

#include <retick/observe.h>

typedef struct rt_notifier {
    rtk_observer observer;
    rtk_side side;
    uint32_t tick;
    bool predicted;
} rt_notifier;

static inline rt_notifier rt_notifier_for(rtk_observer observer, rtk_side side) {
    if (!observer.note) {
        observer.kinds = 0;
    } else if (!observer.kinds) {
        observer.kinds = RTK_NOTE_BIT(RTK_NOTE_ERROR) | RTK_NOTE_BIT(RTK_NOTE_WARNING) |
                         RTK_NOTE_BIT(RTK_NOTE_DESYNC);
    }
    return (rt_notifier){.observer = observer, .side = side};
}

static inline bool rt_wants(const rt_notifier *notifier, rtk_note_kind kind) {
    return notifier->observer.kinds & RTK_NOTE_BIT(kind);
}

// Takes a kind, and then the note's other fields by name.
#define RT_NOTE(notifier, ...) RT_NOTE_AT(notifier, (notifier)->tick, __VA_ARGS__)
#define RT_NOTE_AT(notifier, at, note_kind, ...)                                                   \
    do {                                                                                           \
        if (rt_wants(notifier, note_kind)) {                                                       \
            (notifier)->observer.note((notifier)->observer.context,                                \
                                      &(rtk_note){.kind = (note_kind),                             \
                                                  .side = (notifier)->side,                        \
                                                  .tick = (at),                                    \
                                                  .predicted = (notifier)->predicted,              \
                                                  __VA_ARGS__});                                   \
        }                                                                                          \
    } while (0)

#endif
