// Reads link settings written in the language of tc netem.
#include "link.h"
#include "scanner.h"

typedef struct link_parser {
    text_scanner scanner;
    rtk_netsim_link link;
    // Whether the text, and not just its preset, has these settings, which depend on the delay.
    bool names_distribution, names_reorder;
} link_parser;

// Each describes one direction, so a round trip takes twice the delay.
static const struct {
    const char *name, *text;
} presets[] = {
    {"lan", "delay 250us 50us rate 1gbit mtu 1500"},
    {"wifi", "delay 8ms 4ms distribution paretonormal loss gemodel 0.5% 50% rate 50mbit mtu 1500"},
    {"mobile", "delay 40ms 15ms distribution paretonormal loss gemodel 0.8% 40% duplicate 0.1% "
               "rate 10mbit mtu 1400"},
    {"satellite", "delay 300ms 15ms distribution normal loss 1% rate 5mbit mtu 1500"},
    {"terrible", "delay 125ms 40ms distribution paretonormal loss gemodel 10% 40% duplicate 5% "
                 "corrupt 1% reorder 5% mtu 1280"},
};

const char *rtk_netsim_preset_name(size_t index) {
    return index < COUNT_OF(presets) ? presets[index].name : NULL;
}

static bool number_follows(const link_parser *parser) {
    return rtk_netsim_number_follows(&parser->scanner);
}

static bool read_u32(link_parser *parser, quantity kind, const char *name, uint32_t most,
                     uint32_t *value) {
    uint64_t wide = 0;
    bool read = rtk_netsim_scan(&parser->scanner, kind, name, most, &wide);
    *value = (uint32_t)wide;
    return read;
}

static bool read_percent(link_parser *parser, const char *name, uint32_t *chance_ppb) {
    return read_u32(parser, CHANCE_PPB, name, RTK_NETSIM_CERTAIN_PPB, chance_ppb);
}

static bool read_optional_percent(link_parser *parser, const char *name, uint32_t *chance_ppb) {
    return !number_follows(parser) || read_percent(parser, name, chance_ppb);
}

static bool read_chance(link_parser *parser, const char *name, rtk_netsim_chance *chance) {
    chance->correlation_ppb = 0;
    return read_percent(parser, name, &chance->chance_ppb) &&
           read_optional_percent(parser, "correlation", &chance->correlation_ppb);
}

static bool fail_unknown(link_parser *parser, const char *what, const char *const *names,
                         size_t count) {
    text_word word = rtk_netsim_peek_word(&parser->scanner);
    return rtk_netsim_fail(parser->scanner.error, word.start,
                           "unknown %s \"%s\"; did you mean \"%s\"?", what, word.text,
                           rtk_netsim_nearest_name(word.text, names, count));
}

static bool read_choice(link_parser *parser, const char *what, const char *const *names,
                        uint32_t count, uint32_t *choice) {
    for (*choice = 0; *choice < count; ++*choice) {
        if (rtk_netsim_accept_word(&parser->scanner, names[*choice])) {
            return true;
        }
    }
    text_word word = rtk_netsim_peek_word(&parser->scanner);
    if (word.start == word.end) {
        return rtk_netsim_fail(parser->scanner.error, word.start, "%s needs a name such as \"%s\"",
                               what, names[1]);
    }
    return fail_unknown(parser, what, names, count);
}

static bool read_delay(link_parser *parser) {
    text_scanner *scanner = &parser->scanner;
    rtk_netsim_link *link = &parser->link;
    link->jitter_us = 0;
    link->delay_correlation_ppb = 0;
    if (!rtk_netsim_scan(scanner, DURATION_US, "delay", RTK_NETSIM_MAX_DELAY_US, &link->delay_us)) {
        return false;
    }
    return !number_follows(parser) ||
           (rtk_netsim_scan(scanner, DURATION_US, "jitter", RTK_NETSIM_MAX_DELAY_US,
                            &link->jitter_us) &&
            read_optional_percent(parser, "correlation", &link->delay_correlation_ppb));
}

static bool read_distribution(link_parser *parser) {
    parser->names_distribution = true;
    return read_choice(parser, "distribution", rtk_netsim_distribution_names, DISTRIBUTION_COUNT,
                       &parser->link.distribution);
}

// In both models, tc's defaults make the first number alone mean independent loss.
static bool read_gemodel(link_parser *parser, rtk_netsim_gemodel *model) {
    if (!read_percent(parser, "p of loss gemodel", &model->to_bad_ppb)) {
        return false;
    }
    model->to_good_ppb = RTK_NETSIM_CERTAIN_PPB - model->to_bad_ppb;
    model->bad_loss_ppb = RTK_NETSIM_CERTAIN_PPB;
    return read_optional_percent(parser, "r of loss gemodel", &model->to_good_ppb) &&
           read_optional_percent(parser, "1-h of loss gemodel", &model->bad_loss_ppb) &&
           read_optional_percent(parser, "1-k of loss gemodel", &model->good_loss_ppb);
}

static bool read_state_model(link_parser *parser, rtk_netsim_state_model *model) {
    if (!read_percent(parser, "p13 of loss state", &model->p13_ppb)) {
        return false;
    }
    model->p31_ppb = RTK_NETSIM_CERTAIN_PPB - model->p13_ppb;
    model->p23_ppb = RTK_NETSIM_CERTAIN_PPB;
    return read_optional_percent(parser, "p31 of loss state", &model->p31_ppb) &&
           read_optional_percent(parser, "p32 of loss state", &model->p32_ppb) &&
           read_optional_percent(parser, "p23 of loss state", &model->p23_ppb) &&
           read_optional_percent(parser, "p14 of loss state", &model->p14_ppb);
}

static bool read_loss(link_parser *parser) {
    rtk_netsim_link *link = &parser->link;
    link->loss_model = RTK_NETSIM_MODEL_RANDOM;
    link->loss = (rtk_netsim_chance){0};
    link->gemodel = (rtk_netsim_gemodel){0};
    link->state = (rtk_netsim_state_model){0};
    text_word word = rtk_netsim_peek_word(&parser->scanner);
    if (word.start != word.end && !number_follows(parser) &&
        !read_choice(parser, "loss model", rtk_netsim_loss_model_names, LOSS_MODEL_COUNT,
                     &link->loss_model)) {
        return false;
    }
    switch (link->loss_model) {
    case RTK_NETSIM_MODEL_GEMODEL: return read_gemodel(parser, &link->gemodel);
    case RTK_NETSIM_MODEL_STATE: return read_state_model(parser, &link->state);
    default: return read_chance(parser, "loss", &link->loss);
    }
}

static bool read_duplicate(link_parser *parser) {
    return read_chance(parser, "duplicate", &parser->link.duplicate);
}

static bool read_corrupt(link_parser *parser) {
    return read_chance(parser, "corrupt", &parser->link.corrupt);
}

static bool read_reorder(link_parser *parser) {
    parser->names_reorder = true;
    return read_chance(parser, "reorder", &parser->link.reorder);
}

static bool read_gap(link_parser *parser) {
    return read_u32(parser, PACKETS, "gap", UINT32_MAX, &parser->link.gap);
}

static bool read_rate(link_parser *parser) {
    text_scanner *scanner = &parser->scanner;
    rtk_netsim_link *link = &parser->link;
    link->packet_overhead_bytes = 0;
    link->cell_bytes = 0;
    link->cell_overhead_bytes = 0;
    return rtk_netsim_scan(scanner, RATE_BITS_PER_S, "rate", RTK_NETSIM_MAX_RATE_BITS_PER_S,
                           &link->rate_bits_per_s) &&
           (!number_follows(parser) ||
            rtk_netsim_scan_signed(scanner, "packet overhead", MAX_FRAME_BYTES,
                                   &link->packet_overhead_bytes)) &&
           (!number_follows(parser) ||
            read_u32(parser, BYTES, "cell size", MAX_FRAME_BYTES, &link->cell_bytes)) &&
           (!number_follows(parser) ||
            rtk_netsim_scan_signed(scanner, "cell overhead", MAX_FRAME_BYTES,
                                   &link->cell_overhead_bytes));
}

static bool read_limit(link_parser *parser) {
    size_t offset = rtk_netsim_peek_word(&parser->scanner).start;
    return read_u32(parser, PACKETS, "limit", RTK_NETSIM_MAX_LIMIT, &parser->link.limit) &&
           (parser->link.limit > 0 ||
            rtk_netsim_fail(parser->scanner.error, offset,
                            "limit must be at least 1; to lose everything, write \"loss 100%%\""));
}

static bool read_mtu(link_parser *parser) {
    return read_u32(parser, BYTES, "mtu", MAX_FRAME_BYTES, &parser->link.mtu_bytes);
}

static const struct {
    const char *name;
    bool (*read)(link_parser *parser);
} settings[] = {
    {"delay", read_delay},     {"latency", read_delay},   {"distribution", read_distribution},
    {"loss", read_loss},       {"drop", read_loss},       {"duplicate", read_duplicate},
    {"corrupt", read_corrupt}, {"reorder", read_reorder}, {"gap", read_gap},
    {"rate", read_rate},       {"limit", read_limit},     {"mtu", read_mtu},
};

// Words that people have reason to try, and that no nearest name would help with.
static const struct {
    const char *name, *message;
} refusals[] = {
    {"jitter", "jitter is the second time after delay, as in \"delay 80ms 20ms\""},
    {"bandwidth", "bandwidth is called rate, as in \"rate 10mbit\""},
    {"slot", "netem's slot is not supported"},
    {"ecn", "netem's ecn is not supported: packets have no header to mark"},
    {"seed", "a link takes no seed: it follows from the seed of the whole network"},
};

enum {
    SETTING_COUNT = COUNT_OF(settings),
    VALID_NAME_COUNT = SETTING_COUNT + COUNT_OF(presets),
    KEYWORD_COUNT = VALID_NAME_COUNT + COUNT_OF(refusals)
};

// Settings, then presets, then refusals.
static void list_keywords(const char *keywords[KEYWORD_COUNT]) {
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        *keywords++ = settings[i].name;
    }
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        *keywords++ = presets[i].name;
    }
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        *keywords++ = refusals[i].name;
    }
}

static bool read_setting(link_parser *parser, bool preset_allowed) {
    text_scanner *scanner = &parser->scanner;
    text_word word = rtk_netsim_peek_word(scanner);
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (rtk_netsim_accept_word(scanner, settings[i].name)) {
            return settings[i].read(parser);
        }
    }
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        if (rtk_netsim_accept_word(scanner, presets[i].name)) {
            return rtk_netsim_fail(scanner->error, word.start,
                                   "the preset \"%s\" must come first, and there can be only one",
                                   presets[i].name);
        }
    }
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        if (rtk_netsim_accept_word(scanner, refusals[i].name)) {
            return rtk_netsim_fail(scanner->error, word.start, "%s", refusals[i].message);
        }
    }
    if (number_follows(parser)) {
        return rtk_netsim_fail(scanner->error, word.start,
                               "expected a setting such as delay or loss before \"%s\"", word.text);
    }
    return preset_allowed
               ? fail_unknown(parser, "setting or preset", scanner->keywords, VALID_NAME_COUNT)
               : fail_unknown(parser, "setting", scanner->keywords, SETTING_COUNT);
}

static bool read_settings(link_parser *parser, bool preset_allowed) {
    while (rtk_netsim_peek_word(&parser->scanner).text[0] != '\0') {
        if (!read_setting(parser, preset_allowed)) {
            return false;
        }
        preset_allowed = false;
    }
    return true;
}

// Applies the preset that the text goes on with, if it does.
static bool accept_preset(link_parser *parser) {
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        if (rtk_netsim_accept_word(&parser->scanner, presets[i].name)) {
            link_parser preset = *parser;
            preset.scanner.text = presets[i].text;
            preset.scanner.offset = 0;
            read_settings(&preset, false);
            parser->link = preset.link;
            return true;
        }
    }
    return false;
}

bool rtk_netsim_parse_link(const char *text, rtk_netsim_link *link, rtk_netsim_error *error) {
    if (!rtk_netsim_check_link_size(link, error)) {
        return false;
    }
    const char *keywords[KEYWORD_COUNT];
    list_keywords(keywords);
    link_parser parser = {.scanner = {text, 0, error, keywords, KEYWORD_COUNT},
                          .link = {.struct_size = sizeof *link}};
    rtk_netsim_accept_word(&parser.scanner, "netem");
    bool has_preset = accept_preset(&parser);
    if (!read_settings(&parser, !has_preset)) {
        return false;
    }
    // "wifi delay 50ms" is no mistake, though it leaves the preset's distribution with no jitter.
    if (!parser.names_distribution && parser.link.jitter_us == 0) {
        parser.link.distribution = RTK_NETSIM_UNIFORM;
    }
    if (!parser.names_reorder && parser.link.delay_us == 0) {
        parser.link.reorder = (rtk_netsim_chance){0};
    }
    if (!rtk_netsim_check_link(&parser.link, error)) {
        return false;
    }
    *link = parser.link;
    return true;
}
