// The replayer's own chunks of a trace. Retick reads and writes them with this same code.
#ifndef RETICK_REPLAYER_FORMAT_H
#define RETICK_REPLAYER_FORMAT_H

#include "trace/chunks.h"

#define REPLAYER_TERMS_CHUNK "mtch" // in a match, and passed on to its result
#define REPLAYER_SEEN_CHUNK "seen"  // in a result

// The replayer's exit statuses, from sysexits.h, which a game's own exit() is unlikely to use.
enum {
    REPLAYER_MISFIT = 65, // the game that was built here can't play the match
    REPLAYER_CANT_RUN = 74,
};

// How a match is to be played. The bytes are borrowed.
typedef struct replayer_terms {
    rtk_bytes settings; // a key, a value and so on, each closed by a zero
    rtk_bytes ignored;  // names of fields, likewise
    // Moments whose deltas make a mask for each tick: the bits of the recording build's save that
    // aren't compared then.
    rtk_bytes left_out;
} replayer_terms;

void replayer_put_terms(rt_buffer *out, const replayer_terms *terms);
// False if the trace has none, or malformed ones.
bool replayer_get_terms(const rtk_trace *trace, replayer_terms *terms);
// NULL if there is no such setting.
const char *replayer_setting(const replayer_terms *terms, const char *key);
bool replayer_ignores(const replayer_terms *terms, const char *field);

// What a result's moments hold, and so how two results are compared. With saves, every tick has
// moments.
typedef enum replayer_way {
    REPLAYER_BY_FIELDS,           // hashes decide, and the trace's worlds name the fields
    REPLAYER_BY_HASH,             // hashes and the typed fields of saves decide
    REPLAYER_BY_SAVES,            // saves decide
    REPLAYER_BY_FIELDS_AND_SAVES, // the first two together
} replayer_way;

static inline bool replayer_writes_worlds(replayer_way way) {
    return way == REPLAYER_BY_FIELDS || way == REPLAYER_BY_FIELDS_AND_SAVES;
}

// Opens the chunk, and moments fill the rest.
typedef struct replayer_head {
    replayer_way way;
    bool is_big_endian;
    uint64_t sizes; // equal where structs of plain types have the same members in the same places
    const char *state_type; // or ""
} replayer_head;

// The state after a system, a handler or a phase, or else at the end of a tick.
typedef struct replayer_moment {
    uint32_t machine, tick;
    const char *code; // "" for the end
    uint64_t hash;
    const char *world; // the name of the trace's world for this state, or ""
    rtk_bytes delta;   // from the last moment's save to this one's
} replayer_moment;

// For the platform that this was compiled for. The type may be NULL.
replayer_head replayer_own_head(replayer_way way, const char *state_type);
void replayer_put_head(rt_buffer *out, const replayer_head *head);
replayer_head replayer_get_head(rt_reader *in);
void replayer_put_moment(rt_buffer *out, const replayer_moment *moment);
replayer_moment replayer_get_moment(rt_reader *in);

// Appends what turns *save into `next`, and turns it so. No change takes no bytes.
void replayer_put_delta(rt_buffer *out, rt_buffer *save, rtk_bytes next);
// False if the delta is malformed.
bool replayer_apply_delta(rt_buffer *save, rtk_bytes delta);

static inline rtk_bytes replayer_bytes_of(const rt_buffer *buffer) {
    return (rtk_bytes){buffer->data, buffer->size};
}

#endif
