// Reads a log of inputs as programs, spreadsheets and editors really save one.
#include "replay/input_log.h"

#include "replay/saved_run.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define SEPARATORS ",;|"

#define MISTAKE(log, line, format, ...)                                                            \
    must_format("%s:%d: " format, (log)->path, line, __VA_ARGS__)

// Leaves one byte for each character, and a line feed alone at the end of each line. False if the
// file is no text.
static bool make_plain(char *text, size_t size) {
    bool is_little = size >= 2 && memcmp(text, "\xff\xfe", 2) == 0;
    bool is_big = size >= 2 && memcmp(text, "\xfe\xff", 2) == 0;
    size_t width = is_little || is_big ? 2 : 1;
    size_t from = width == 2 ? 2 : size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    char *to = text;
    for (int before = 0; from + width <= size; from += width) {
        int next = width == 2 && text[from + is_little] ? '?' : (unsigned char)text[from + is_big];
        if (next == '\0') {
            return false;
        }
        if (next != '\n' || before != '\r') {
            *to++ = (char)(next == '\r' ? '\n' : next);
        }
        before = next;
    }
    *to = '\0';
    return true;
}

// Packs a line's cells together, each closed by a zero, and counts them. -1 if one is empty.
static int split_cells(char *line) {
    int count = 0;
    char *to = line;
    for (char *at = line + strspn(line, BLANKS); *at; count++) {
        size_t length = strcspn(at, BLANKS SEPARATORS);
        if (length == 0) {
            return at[strspn(at, BLANKS SEPARATORS)] ? -1 : count;
        }
        char *next = at + length + strspn(at + length, BLANKS);
        next += *next && strchr(SEPARATORS, *next);
        next += strspn(next, BLANKS);
        size_t quotes = length >= 2 && at[0] == '"' && at[length - 1] == '"';
        memmove(to, at + quotes, length - 2 * quotes);
        to += length - 2 * quotes;
        *to++ = '\0';
        at = next;
    }
    return count;
}

static bool read_number(const char *text, uint64_t *number) {
    int base = strncasecmp(text, "0x", 2) == 0 ? 16 : strncasecmp(text, "0b", 2) == 0 ? 2 : 10;
    text += base == 10 ? 0 : 2;
    char *end;
    errno = 0;
    *number = strtoull(text, &end, base);
    return isxdigit((unsigned char)*text) && end != text && errno == 0 && !*end;
}

static char *read_seed(input_log *log, int line, char *text) {
    text += strspn(text, BLANKS SEPARATORS ":=");
    if (split_cells(text) != 1 || !read_number(text, &log->seed)) {
        return MISTAKE(log, line, "%s", "the seed must be one whole number");
    }
    bool is_repeated = log->has_seed;
    log->has_seed = true;
    return is_repeated ? MISTAKE(log, line, "%s", "a second seed: a log holds one match") : NULL;
}

static char *add_row(input_log *log, int line, uint64_t tick, char *cells, uint32_t players) {
    const log_row *last = log->rows.count ? &log->rows.items[log->rows.count - 1] : NULL;
    if (players == 0 || players > RTK_MAX_PLAYERS) {
        return MISTAKE(log, line, "a row is a tick and then 1 to %d inputs, and this has %u",
                       RTK_MAX_PLAYERS, players);
    }
    if (last && players != log->players) {
        return MISTAKE(log, line, "%u input%s, where line %d has %u. Write - for an absent player",
                       players, players == 1 ? "" : "s", last->line, log->players);
    }
    if (tick >= INPUT_LOG_MAX_TICKS) {
        return MISTAKE(log, line, "ticks must be below %d", INPUT_LOG_MAX_TICKS);
    }
    if (!last && tick > 1) {
        return MISTAKE(log, line, "the first column is the tick, which starts at 0 or 1, not at %u",
                       (uint32_t)tick);
    }
    log->starts_at_zero |= !last && tick == 0;
    uint32_t own_tick = (uint32_t)tick + log->starts_at_zero;
    if (last && own_tick <= last->tick) {
        return MISTAKE(log, line,
                       "tick %u comes after tick %u. Log each tick once, with its confirmed inputs",
                       (uint32_t)tick, last->tick - log->starts_at_zero);
    }
    log->players = players;
    *ARRAY_PUSH(&log->rows) = (log_row){own_tick, line, cells};
    return NULL;
}

static char *read_line(input_log *log, int line, char *text, bool *had_heading) {
    text[strcspn(text, "#")] = '\0';
    text += strspn(text, BLANKS);
    if (strncasecmp(text, "seed", 4) == 0) {
        return read_seed(log, line, text + 4);
    }
    // "12:3" is a tick and its first input, as is "12: 3".
    char *after_tick = text + strspn(text, "0123456789");
    after_tick += strspn(after_tick, BLANKS);
    if (isdigit((unsigned char)*text) && *after_tick == ':') {
        *after_tick = ' ';
    }
    int count = split_cells(text);
    uint64_t tick = 0;
    if (count < 0) {
        return MISTAKE(log, line, "%s", "a cell is empty. Write - for an absent player, or 0");
    }
    if (count == 0) {
        return NULL;
    }
    if (read_number(text, &tick)) {
        return add_row(log, line, tick, text + strlen(text) + 1, (uint32_t)count - 1);
    }
    bool is_heading = !*had_heading && !log->rows.count && isalpha((unsigned char)*text);
    *had_heading = true;
    return is_heading ? NULL
                      : MISTAKE(log, line, "a row starts with its tick, not \"%.40s\"", text);
}

char *input_log_read(const char *path, input_log *log) {
    rtk_bytes file;
    char *error = read_whole_file(path, &file);
    *log = (input_log){.path = path, .text = (char *)file.data};
    if (!error && !make_plain(log->text, file.size)) {
        return must_format("%s: this is not a text file", path);
    }
    bool had_heading = false;
    char *rest = log->text;
    for (int line = 1; !error && rest; line++) {
        error = read_line(log, line, strsep(&rest, "\n"), &had_heading);
    }
    return error || log->rows.count ? error : must_format("%s: it has no rows of inputs", path);
}

void input_log_clear(input_log *log) {
    free(log->text);
    free(log->rows.items);
    *log = (input_log){0};
}

// ---- Inputs. These return what is wrong with one, or NULL.

static const char *decode_bytes(const char *cell, uint32_t size, uint8_t *input) {
    if (strlen(cell) != 3 * (size_t)size - 1) {
        return "has another number of bytes than the game's input";
    }
    for (uint32_t i = 0; i < size; i++, cell += 3) {
        if (strspn(cell, "0123456789abcdefABCDEF") != 2 || (i + 1 < size && cell[2] != ':')) {
            return "isn't bytes, such as 01:ff";
        }
        input[i] = (uint8_t)strtoul(cell, NULL, 16);
    }
    return NULL;
}

static const char *decode_number(const char *cell, uint32_t size, uint8_t *input) {
    bool is_negative = *cell == '-';
    const char *digits = cell + (is_negative || *cell == '+');
    uint64_t number;
    if (!read_number(digits, &number)) {
        return "is no input: write a number such as 12 or 0x0c, bytes such as 0c:00, or -";
    }
    if (digits[0] == '0' && isdigit((unsigned char)digits[1]) && number >= 2) {
        return "could be decimal, hex or binary: drop its first zeroes, or put 0x or 0b before it";
    }
    uint64_t magnitude = is_negative && number ? (number - 1) << 1 | (number - 1) >> 63 : number;
    if (size < 8 && magnitude >> 8 * size) {
        return "is too large for the game's input";
    }
    uint64_t bits = is_negative ? 0 - number : number;
    for (uint32_t i = 0; i < size; i++) {
        input[i] = (uint8_t)(i < 8 ? bits >> 8 * i : is_negative && number ? 0xff : 0);
    }
    return NULL;
}

char *input_log_decode(const input_log *log, const log_row *row, uint32_t input_size,
                       uint8_t *inputs, uint64_t *present) {
    const char *cell = row->cells;
    *present = 0;
    for (uint32_t place = 0; place < log->players; place++, cell += strlen(cell) + 1) {
        if (strcmp(cell, "-") == 0) {
            continue;
        }
        *present |= UINT64_C(1) << place;
        const char *problem = (strchr(cell, ':') ? decode_bytes : decode_number)(
            cell, input_size, inputs + (size_t)place * input_size);
        if (problem) {
            return MISTAKE(log, row->line, "\"%.40s\" %s (an input takes %u byte%s)", cell, problem,
                           input_size, input_size == 1 ? "" : "s");
        }
    }
    return NULL;
}
