// Reads and writes numbers with units, exactly and whatever the locale.
#include "scanner.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define KILO UINT64_C(1000)
#define MEGA (KILO * KILO)
#define GIGA (MEGA * KILO)
#define TERA (GIGA * KILO)
#define BINARY(power) (UINT64_C(1) << (10 * (power)))

typedef struct unit {
    const char *name;
    uint64_t multiplier, divisor;
} unit;

// In each table the first unit wins a tie for the nearest, and so is the commonest.
// clang-format off
static const unit time_units[] = {
    {"ms", KILO, 1}, {"msec", KILO, 1}, {"msecs", KILO, 1},
    {"millisecond", KILO, 1}, {"milliseconds", KILO, 1},
    {"s", MEGA, 1}, {"sec", MEGA, 1}, {"secs", MEGA, 1}, {"second", MEGA, 1}, {"seconds", MEGA, 1},
    {"us", 1, 1}, {"usec", 1, 1}, {"usecs", 1, 1}, {"microsecond", 1, 1}, {"microseconds", 1, 1},
    {"\xC2\xB5s", 1, 1}, {"\xCE\xBCs", 1, 1}, // the micro sign and the Greek letter mu
    {"min", 60 * MEGA, 1}, {"mins", 60 * MEGA, 1},
    {"minute", 60 * MEGA, 1}, {"minutes", 60 * MEGA, 1},
    {"h", 3600 * MEGA, 1}, {"hour", 3600 * MEGA, 1}, {"hours", 3600 * MEGA, 1},
    {"ns", 1, KILO}, {"nsec", 1, KILO}, {"nsecs", 1, KILO},
};

// In tc, "bps" is bytes per second.
static const unit rate_units[] = {
    {"mbit", MEGA, 1}, {"kbit", KILO, 1}, {"gbit", GIGA, 1}, {"tbit", TERA, 1}, {"bit", 1, 1},
    {"mbit/s", MEGA, 1}, {"kbit/s", KILO, 1}, {"gbit/s", GIGA, 1}, {"tbit/s", TERA, 1},
    {"bit/s", 1, 1},
    {"kibit", BINARY(1), 1}, {"mibit", BINARY(2), 1},
    {"gibit", BINARY(3), 1}, {"tibit", BINARY(4), 1},
    {"bps", 8, 1}, {"kbps", 8 * KILO, 1}, {"mbps", 8 * MEGA, 1},
    {"gbps", 8 * GIGA, 1}, {"tbps", 8 * TERA, 1},
    {"kibps", 8 * BINARY(1), 1}, {"mibps", 8 * BINARY(2), 1},
    {"gibps", 8 * BINARY(3), 1}, {"tibps", 8 * BINARY(4), 1},
};
// clang-format on

static const unit chance_units[] = {{"%", 10 * MEGA, 1}, {"percent", 10 * MEGA, 1}};
static const unit packet_units[] = {{"packets", 1, 1}, {"packet", 1, 1}};
static const unit byte_units[] = {{"bytes", 1, 1}, {"byte", 1, 1}};

typedef struct quantity_rules {
    const char *example;
    const unit *units;
    size_t unit_count;
    uint64_t bare_multiplier; // for a number with no unit; 0 if it must have one
    bool whole;
} quantity_rules;

// tc takes a bare time as microseconds and most people mean milliseconds, so it is refused.
static const quantity_rules rules_of[] = {
    [DURATION_US] = {"a time such as 100ms", time_units, COUNT_OF(time_units), 0, false},
    [CHANCE_PPB] = {"a percentage such as 2%", chance_units, COUNT_OF(chance_units), 10 * MEGA,
                    false},
    [RATE_BITS_PER_S] = {"a rate such as 10mbit", rate_units, COUNT_OF(rate_units), 1, false},
    [PACKETS] = {"a whole number of packets", packet_units, COUNT_OF(packet_units), 1, true},
    [BYTES] = {"a whole number of bytes", byte_units, COUNT_OF(byte_units), 1, true},
};

typedef struct decimal {
    const char *whole, *fraction;
    size_t whole_digits, fraction_digits;
    bool zero;
} decimal;

bool rtk_netsim_fail(rtk_netsim_error *error, size_t offset, const char *format, ...) {
    if (error != NULL) {
        va_list arguments;
        va_start(arguments, format);
        error->offset = offset;
        // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): misfires when given several files.
        vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
    }
    return false;
}

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

// The length of the separator that text starts with, or 0.
static size_t separator_bytes(const char *text) {
    static const char *const wide[] = {"\xC2\xA0", "\xE2\x80\xAF", "\xEF\xBB\xBF"}; // NBSPs, BOM
    for (size_t i = 0; i < COUNT_OF(wide); i++) {
        if (strncmp(text, wide[i], strlen(wide[i])) == 0) {
            return strlen(wide[i]);
        }
    }
    return *text != '\0' && strchr(" \t\r\n\v\f,;=", *text) != NULL ? 1 : 0;
}

static size_t skip_separators(const char *text, size_t offset) {
    for (size_t bytes; (bytes = separator_bytes(text + offset)) != 0;) {
        offset += bytes;
    }
    return offset;
}

text_word rtk_netsim_peek_word(const text_scanner *scanner) {
    const char *text = scanner->text;
    text_word word = {.start = skip_separators(text, scanner->offset)};
    word.end = word.start;
    while (text[word.end] != '\0' && separator_bytes(text + word.end) == 0) {
        word.end++;
    }
    size_t length = word.end - word.start;
    if (length >= sizeof word.text) {
        length = sizeof word.text - sizeof "...";
        while (length > 0 && ((unsigned char)text[word.start + length] & 0xC0) == 0x80) {
            length--; // to the start of a UTF-8 character
        }
        memcpy(word.text + length, "...", sizeof "...");
    }
    memcpy(word.text, text + word.start, length);
    for (size_t i = 0; i < length; i++) {
        if ((unsigned char)word.text[i] < ' ' || word.text[i] == '\x7F') {
            word.text[i] = '?';
        }
    }
    return word;
}

bool rtk_netsim_accept_word(text_scanner *scanner, const char *word) {
    text_word next = rtk_netsim_peek_word(scanner);
    if (rtk_netsim_name_distance(next.text, word) != 0) {
        return false;
    }
    scanner->offset = next.end;
    return true;
}

static bool starts_decimal(const char *text) {
    return is_digit(text[0]) || (text[0] == '.' && is_digit(text[1]));
}

bool rtk_netsim_number_follows(const text_scanner *scanner) {
    const char *text = scanner->text + skip_separators(scanner->text, scanner->offset);
    return starts_decimal(text + (*text == '-' || *text == '+'));
}

static decimal scan_decimal(text_scanner *scanner) {
    static const char digits[] = "0123456789";
    decimal number = {.whole = scanner->text + scanner->offset};
    number.whole_digits = strspn(number.whole, digits);
    number.fraction = number.whole + number.whole_digits;
    if (*number.fraction == '.') {
        number.fraction++;
        number.fraction_digits = strspn(number.fraction, digits);
    }
    number.zero = strspn(number.whole, "0") == number.whole_digits &&
                  strspn(number.fraction, "0") == number.fraction_digits;
    scanner->offset = (size_t)(number.fraction - scanner->text) + number.fraction_digits;
    return number;
}

// Rounds to the nearest, by working in halves. UINT64_MAX stands for all that is too big.
static uint64_t scale_decimal(const decimal *number, const unit *scale) {
    uint64_t step = 2 * scale->multiplier;
    uint64_t halves = 0;
    for (size_t i = 0; i < number->whole_digits; i++) {
        if (halves > (UINT64_MAX - 10 * step) / 10) {
            return UINT64_MAX;
        }
        halves = halves * 10 + (uint64_t)(number->whole[i] - '0') * step;
    }
    uint64_t carry = 0;
    for (size_t i = number->fraction_digits; i-- > 0;) {
        carry = (carry + (uint64_t)(number->fraction[i] - '0') * step) / 10;
    }
    return ((halves + carry) / scale->divisor + 1) / 2;
}

static size_t distance_to_keyword(const text_scanner *scanner, const char *word) {
    const char *nearest = rtk_netsim_nearest_name(word, scanner->keywords, scanner->keyword_count);
    return nearest != NULL ? rtk_netsim_name_distance(word, nearest) : SIZE_MAX;
}

// Leaves *found as it is if the number has no unit.
static bool scan_unit(text_scanner *scanner, const quantity_rules *rules, unit *found) {
    text_word word = rtk_netsim_peek_word(scanner);
    bool is_separate = word.start > scanner->offset;
    if (word.start == word.end || (is_separate && rtk_netsim_number_follows(scanner))) {
        return true;
    }
    const unit *nearest = rules->units;
    size_t nearest_distance = SIZE_MAX;
    for (size_t i = 0; i < rules->unit_count; i++) {
        size_t distance = rtk_netsim_name_distance(word.text, rules->units[i].name);
        if (distance < nearest_distance) {
            nearest = &rules->units[i];
            nearest_distance = distance;
        }
    }
    if (nearest_distance == 0) {
        *found = *nearest;
        scanner->offset = word.end;
        return true;
    }
    if (is_separate && distance_to_keyword(scanner, word.text) < nearest_distance) {
        return true;
    }
    bool counts_bytes = strstr(nearest->name, "bps") != NULL;
    return rtk_netsim_fail(scanner->error, word.start,
                           "unknown unit \"%s\" for %s; did you mean \"%s\"?%s", word.text,
                           rules->example, nearest->name,
                           counts_bytes ? " As in tc, that counts bytes, not bits" : "");
}

bool rtk_netsim_scan(text_scanner *scanner, quantity kind, const char *name, uint64_t most,
                     uint64_t *value) {
    const quantity_rules *rules = &rules_of[kind];
    rtk_netsim_error *error = scanner->error;
    text_word word = rtk_netsim_peek_word(scanner);
    if (word.start == word.end) {
        return rtk_netsim_fail(error, word.start, "%s needs %s", name, rules->example);
    }
    scanner->offset = word.start + (word.text[0] == '+');
    bool is_number = starts_decimal(scanner->text + scanner->offset);
    decimal number = scan_decimal(scanner);
    if (!is_number || (rules->whole && number.fraction_digits > 0)) {
        return rtk_netsim_fail(error, word.start, "%s needs %s, not \"%s\"", name, rules->example,
                               word.text);
    }
    const char *rest = scanner->text + scanner->offset;
    if (rest[0] == ',' && is_digit(rest[1])) {
        return rtk_netsim_fail(error, scanner->offset,
                               "a comma in a number is ambiguous: write it like 1500 or 0.5");
    }
    unit scale = {NULL, rules->bare_multiplier, 1};
    if (!scan_unit(scanner, rules, &scale)) {
        return false;
    }
    if (scale.multiplier == 0 && !number.zero) {
        return rtk_netsim_fail(error, word.start, "%s needs a unit after %s, such as ms or s", name,
                               word.text);
    }
    uint64_t scaled = scale_decimal(&number, &scale);
    if (scaled > most) {
        return rtk_netsim_fail(error, word.start, "%s can be at most %s", name,
                               rtk_netsim_print(kind, most).text);
    }
    if (scaled == 0 && !number.zero) {
        return rtk_netsim_fail(error, word.start, "%s must be 0 or at least %s", name,
                               rtk_netsim_print(kind, 1).text);
    }
    *value = scaled;
    return true;
}

bool rtk_netsim_scan_signed(text_scanner *scanner, const char *name, int32_t most, int32_t *value) {
    text_word word = rtk_netsim_peek_word(scanner);
    bool negative = word.text[0] == '-' && is_digit(word.text[1]);
    scanner->offset = word.start + negative;
    uint64_t magnitude = 0;
    if (!rtk_netsim_scan(scanner, BYTES, name, (uint64_t)most, &magnitude)) {
        return false;
    }
    *value = negative ? -(int32_t)magnitude : (int32_t)magnitude;
    return true;
}

// scale is a power of ten.
static quantity_text print_scaled(uint64_t value, uint64_t scale, const char *unit_name) {
    char fraction[24] = "";
    size_t length = 0;
    for (uint64_t rest = value % scale; rest != 0; rest = rest * 10 % scale) {
        fraction[length++] = (char)('0' + rest * 10 / scale);
    }
    quantity_text out;
    snprintf(out.text, sizeof out.text, "%" PRIu64 "%s%.9s%s", value / scale, length > 0 ? "." : "",
             fraction, unit_name);
    return out;
}

quantity_text rtk_netsim_print(quantity kind, uint64_t value) {
    switch (kind) {
    case DURATION_US:
        if (value > 0 && value < KILO) {
            return print_scaled(value, 1, "us");
        }
        return value < MEGA ? print_scaled(value, KILO, "ms") : print_scaled(value, MEGA, "s");
    case RATE_BITS_PER_S:
        if (value < MEGA) {
            return value < KILO ? print_scaled(value, 1, "bit") : print_scaled(value, KILO, "kbit");
        }
        return value < GIGA ? print_scaled(value, MEGA, "mbit") : print_scaled(value, GIGA, "gbit");
    case CHANCE_PPB: return print_scaled(value, 10 * MEGA, "%");
    default: return print_scaled(value, 1, "");
    }
}

bool rtk_netsim_parse_duration(const char *text, uint64_t *duration_us, rtk_netsim_error *error) {
    const uint64_t century_us = MEGA * 3600 * 24 * 36525;
    text_scanner scanner = {.text = text, .error = error};
    uint64_t value_us = 0;
    if (!rtk_netsim_scan(&scanner, DURATION_US, "a duration", century_us, &value_us)) {
        return false;
    }
    text_word rest = rtk_netsim_peek_word(&scanner);
    if (rest.start != rest.end) {
        return rtk_netsim_fail(error, rest.start, "unexpected \"%s\" after the duration",
                               rest.text);
    }
    *duration_us = value_us;
    return true;
}
