// The two trace chunks through which `retick matrix` and its replayer communicate. Games don't need
// this header.
#ifndef RETICK_REPLAYER_FORMAT_H
#define RETICK_REPLAYER_FORMAT_H

#include <retick/trace.h>

RTK_BEGIN_C

// Holds an rtk_replayer_config. It is in every match, and is copied to the result.
#define RTK_REPLAYER_CONFIG_CHUNK "mtch"
// Holds an rtk_replayer_header, followed by checkpoints. It is in every result.
#define RTK_REPLAYER_CHECKPOINTS_CHUNK "seen"

// The replayer's exit statuses. They come from sysexits.h, so a game's own exit() is unlikely to
// use them.
enum {
    RTK_REPLAYER_INCOMPATIBLE = 65, // this build of the game can't play the match
    RTK_REPLAYER_CANT_RUN = 74,
};

// Receives encoded bytes, a piece at a time.
typedef struct rtk_replayer_sink {
    void (*append)(void *context, rtk_bytes bytes);
    void *context;
} rtk_replayer_sink;

// Whatever is read borrows from these bytes. Malformed data sets `failed`, and reads as zero or "".
typedef struct rtk_replayer_reader {
    rtk_bytes rest;
    bool failed;
} rtk_replayer_reader;

// ---- How to play a match

typedef struct rtk_replayer_config {
    rtk_bytes settings; // keys and values in turn, each terminated by a zero
    rtk_bytes ignored;  // field names, each terminated by a zero
    // Checkpoints whose deltas give a mask for each tick. The mask marks the bits of the recording
    // build's save that aren't compared.
    rtk_bytes masks;
} rtk_replayer_config;

RTK_API void rtk_replayer_write_config(rtk_replayer_sink sink, const rtk_replayer_config *config);
// Returns false if the trace has no such chunk, or a malformed one. *config borrows from the trace.
RTK_API bool rtk_replayer_read_config(const rtk_trace *trace, rtk_replayer_config *config);
// Returns NULL if there is no such setting.
RTK_API const char *rtk_replayer_setting(const rtk_replayer_config *config, const char *key);
RTK_API bool rtk_replayer_ignores(const rtk_replayer_config *config, const char *field);

// ---- What a replayer computed

// How two results are compared. Every method but the first has checkpoints for all ticks.
typedef enum rtk_replayer_method {
    RTK_REPLAYER_BY_FIELDS,           // by hashes, with the trace's worlds to name the fields
    RTK_REPLAYER_BY_HASH,             // by hashes, and by the typed fields of saves
    RTK_REPLAYER_BY_SAVES,            // by saves alone
    RTK_REPLAYER_BY_FIELDS_AND_SAVES, // by the first two together
} rtk_replayer_method;

typedef struct rtk_replayer_header {
    rtk_replayer_method method;
    bool is_big_endian;
    uint64_t sizes; // equal on platforms that lay out structs of plain types in the same way
    const char *state_type; // or ""
} rtk_replayer_header;

// The state after a system, a handler or a phase, or at the end of a tick.
typedef struct rtk_replayer_checkpoint {
    uint32_t machine, tick;
    const char *code; // the name of what ran, or "" at the end of the tick
    uint64_t hash;
    const char *world; // the name under which the trace stores this state, or ""
    rtk_bytes delta;   // from the previous checkpoint's save to this one's
} rtk_replayer_checkpoint;

// Describes the platform that this code was compiled for. `state_type` may be NULL.
RTK_API rtk_replayer_header rtk_replayer_native_header(rtk_replayer_method method,
                                                       const char *state_type);
RTK_API void rtk_replayer_write_header(rtk_replayer_sink sink, const rtk_replayer_header *header);
RTK_API rtk_replayer_header rtk_replayer_read_header(rtk_replayer_reader *reader);
RTK_API void rtk_replayer_write_checkpoint(rtk_replayer_sink sink,
                                           const rtk_replayer_checkpoint *checkpoint);
RTK_API rtk_replayer_checkpoint rtk_replayer_read_checkpoint(rtk_replayer_reader *reader);

// ---- Deltas between saves

// Writes nothing if the two are equal.
RTK_API void rtk_replayer_write_delta(rtk_replayer_sink sink, rtk_bytes before, rtk_bytes after);
// Returns the size of a save after the delta, which is at most RTK_MAX_SAVE_BYTES if it changes.
RTK_API size_t rtk_replayer_size_after(rtk_bytes delta, size_t size_before);
// The caller has already cut the save to that size, or padded it with zeros. Returns false if the
// delta is malformed.
RTK_API bool rtk_replayer_apply_delta(rtk_bytes delta, uint8_t *save, size_t size);

RTK_END_C

#endif
