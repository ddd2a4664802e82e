// Checks link settings and writes them as text.
#include "link.h"

#include "scanner.h"

#include <inttypes.h>
#include <stdio.h>

const char *const rtk_netsim_distribution_names[] = {"uniform", "normal", "pareto", "paretonormal"};
const char *const rtk_netsim_loss_model_names[] = {"random", "gemodel", "state"};

bool rtk_netsim_check_link_size(const rtk_netsim_link *link, rtk_netsim_error *error) {
    return link->struct_size == sizeof *link ||
           rtk_netsim_fail(error, 0, "set the link's struct_size to sizeof(rtk_netsim_link)");
}

static uint64_t magnitude(int32_t value) {
    return (uint64_t)(value < 0 ? -(int64_t)value : value);
}

static bool check_ranges(const rtk_netsim_link *link, rtk_netsim_error *error) {
#define FIELD(name, most)                                                                          \
    { #name, link->name, most }
#define CHANCE(name) FIELD(name, RTK_NETSIM_CERTAIN_PPB)
    const struct {
        const char *name;
        uint64_t value, most;
    } fields[] = {
        FIELD(limit, RTK_NETSIM_MAX_LIMIT),
        FIELD(delay_us, RTK_NETSIM_MAX_DELAY_US),
        FIELD(jitter_us, RTK_NETSIM_MAX_DELAY_US),
        CHANCE(delay_correlation_ppb),
        FIELD(distribution, DISTRIBUTION_COUNT - 1),
        FIELD(loss_model, LOSS_MODEL_COUNT - 1),
        CHANCE(loss.chance_ppb),
        CHANCE(loss.correlation_ppb),
        CHANCE(gemodel.to_bad_ppb),
        CHANCE(gemodel.to_good_ppb),
        CHANCE(gemodel.bad_loss_ppb),
        CHANCE(gemodel.good_loss_ppb),
        CHANCE(state.p13_ppb),
        CHANCE(state.p31_ppb),
        CHANCE(state.p32_ppb),
        CHANCE(state.p23_ppb),
        CHANCE(state.p14_ppb),
        CHANCE(duplicate.chance_ppb),
        CHANCE(duplicate.correlation_ppb),
        CHANCE(corrupt.chance_ppb),
        CHANCE(corrupt.correlation_ppb),
        CHANCE(reorder.chance_ppb),
        CHANCE(reorder.correlation_ppb),
        FIELD(mtu_bytes, MAX_FRAME_BYTES),
        FIELD(cell_bytes, MAX_FRAME_BYTES),
        FIELD(reserved, 0),
        FIELD(rate_bits_per_s, RTK_NETSIM_MAX_RATE_BITS_PER_S),
        {"the size of packet_overhead_bytes", magnitude(link->packet_overhead_bytes),
         MAX_FRAME_BYTES},
        {"the size of cell_overhead_bytes", magnitude(link->cell_overhead_bytes), MAX_FRAME_BYTES},
    };
#undef CHANCE
#undef FIELD
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (fields[i].value > fields[i].most) {
            return rtk_netsim_fail(error, 0, "%s is %" PRIu64 ", but can be at most %" PRIu64,
                                   fields[i].name, fields[i].value, fields[i].most);
        }
    }
    return true;
}

static const char *find_conflict(const rtk_netsim_link *link) {
    if (link->reorder.chance_ppb > 0 && link->delay_us == 0) {
        return "reorder needs a delay for packets to skip, as in \"delay 10ms reorder 25%\"";
    }
    if (link->gap > 0 && link->reorder.chance_ppb == 0) {
        return "gap needs reorder, as in \"delay 10ms reorder 25% gap 5\"";
    }
    if (link->distribution != RTK_NETSIM_UNIFORM && link->jitter_us == 0) {
        return "distribution needs jitter, as in \"delay 80ms 20ms distribution normal\"";
    }
    if (link->loss_model == RTK_NETSIM_MODEL_STATE &&
        link->state.p13_ppb + link->state.p14_ppb > RTK_NETSIM_CERTAIN_PPB) {
        return "p13 and p14 of loss state add up to more than 100%";
    }
    if (link->loss_model == RTK_NETSIM_MODEL_STATE &&
        link->state.p31_ppb + link->state.p32_ppb > RTK_NETSIM_CERTAIN_PPB) {
        return "p31 and p32 of loss state add up to more than 100%";
    }
    if (link->mtu_bytes > 0 && link->mtu_bytes < RTK_NETSIM_HEADER_BYTES) {
        return "mtu must leave room for 28 bytes of IPv4 and UDP headers";
    }
    return NULL;
}

bool rtk_netsim_check_link(const rtk_netsim_link *link, rtk_netsim_error *error) {
    if (!rtk_netsim_check_link_size(link, error) || !check_ranges(link, error)) {
        return false;
    }
    const char *conflict = find_conflict(link);
    return conflict == NULL || rtk_netsim_fail(error, 0, "%s", conflict);
}

typedef struct link_text {
    char text[RTK_NETSIM_LINK_TEXT_BYTES];
    size_t length;
} link_text;

static void put_word(link_text *out, const char *word) {
    out->length += (size_t)snprintf(out->text + out->length, sizeof out->text - out->length, "%s%s",
                                    out->length > 0 ? " " : "", word);
}

static void put(link_text *out, quantity kind, uint64_t value) {
    put_word(out, rtk_netsim_print(kind, value).text);
}

static void put_signed(link_text *out, int32_t value) {
    char word[16];
    snprintf(word, sizeof word, "%" PRId32, value);
    put_word(out, word);
}

static void put_unless_zero(link_text *out, const char *name, quantity kind, uint64_t value) {
    if (value > 0) {
        put_word(out, name);
        put(out, kind, value);
    }
}

static void put_chance(link_text *out, const char *name, rtk_netsim_chance chance) {
    put_unless_zero(out, name, CHANCE_PPB, chance.chance_ppb);
    if (chance.chance_ppb > 0 && chance.correlation_ppb > 0) {
        put(out, CHANCE_PPB, chance.correlation_ppb);
    }
}

static void put_delay(link_text *out, const rtk_netsim_link *link) {
    if (link->jitter_us == 0) {
        put_unless_zero(out, "delay", DURATION_US, link->delay_us);
        return;
    }
    put_word(out, "delay");
    put(out, DURATION_US, link->delay_us);
    put(out, DURATION_US, link->jitter_us);
    if (link->delay_correlation_ppb > 0) {
        put(out, CHANCE_PPB, link->delay_correlation_ppb);
    }
    if (link->distribution != RTK_NETSIM_UNIFORM) {
        put_word(out, "distribution");
        put_word(out, rtk_netsim_distribution_names[link->distribution]);
    }
}

static void put_loss(link_text *out, const rtk_netsim_link *link) {
    if (link->loss_model == RTK_NETSIM_MODEL_RANDOM) {
        put_chance(out, "loss", link->loss);
        return;
    }
    put_word(out, "loss");
    put_word(out, rtk_netsim_loss_model_names[link->loss_model]);
    if (link->loss_model == RTK_NETSIM_MODEL_GEMODEL) {
        put(out, CHANCE_PPB, link->gemodel.to_bad_ppb);
        put(out, CHANCE_PPB, link->gemodel.to_good_ppb);
        put(out, CHANCE_PPB, link->gemodel.bad_loss_ppb);
        put(out, CHANCE_PPB, link->gemodel.good_loss_ppb);
    } else {
        put(out, CHANCE_PPB, link->state.p13_ppb);
        put(out, CHANCE_PPB, link->state.p31_ppb);
        put(out, CHANCE_PPB, link->state.p32_ppb);
        put(out, CHANCE_PPB, link->state.p23_ppb);
        put(out, CHANCE_PPB, link->state.p14_ppb);
    }
}

static void put_rate(link_text *out, const rtk_netsim_link *link) {
    if (link->rate_bits_per_s == 0) {
        return;
    }
    put_word(out, "rate");
    put(out, RATE_BITS_PER_S, link->rate_bits_per_s);
    if (link->packet_overhead_bytes != 0 || link->cell_bytes > 0) {
        put_signed(out, link->packet_overhead_bytes);
    }
    if (link->cell_bytes > 0) {
        put(out, BYTES, link->cell_bytes);
        put_signed(out, link->cell_overhead_bytes);
    }
}

size_t rtk_netsim_format_link(const rtk_netsim_link *link, char *text, size_t capacity) {
    link_text out = {.length = 0};
    if (rtk_netsim_check_link(link, NULL)) {
        put_delay(&out, link);
        put_loss(&out, link);
        put_chance(&out, "duplicate", link->duplicate);
        put_chance(&out, "corrupt", link->corrupt);
        put_chance(&out, "reorder", link->reorder);
        put_unless_zero(&out, "gap", PACKETS, link->gap);
        put_rate(&out, link);
        put_unless_zero(&out, "limit", PACKETS, link->limit);
        put_unless_zero(&out, "mtu", BYTES, link->mtu_bytes);
        if (out.length == 0) {
            put_word(&out, "delay 0ms");
        }
    }
    return (size_t)snprintf(text, capacity, "%s", out.text);
}
