// Parses an input log's seed, headings and rows, and decodes the inputs in them.
#include "replay/input_log.h"

#include "base/files.h"
#include "replay/cells.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LINE_ERROR(log, line, format, ...)                                                         \
    must_format("%s:%d: " format, (log)->path, line, __VA_ARGS__)

typedef struct reader {
    input_log *log;
    int line;
    bool has_three_decimals;
    char separator;     // declared by a "sep=" line, or 0
    size_t tick_column; // from 0
    int heading_line;   // the last line above the rows if it names the tick column, or else 0
} reader;

static char *check_cells(const reader *self, cells row) {
    const char *cell = row.first;
    for (size_t i = 0; i < row.count; i++, cell = next_cell(cell)) {
        if (!*cell) {
            return LINE_ERROR(self->log, self->line, "%s",
                              "a cell is empty. Write - for an absent player, or 0");
        }
        if (may_be_thousands(cell) && !self->has_three_decimals) {
            return LINE_ERROR(self->log, self->line,
                              "\"%.40s\" is ambiguous: it could have decimals or a thousands "
                              "separator. Save the numbers as plain digits",
                              cell);
        }
    }
    return NULL;
}

// ---- Lines

static char *read_seed(const reader *self, char *text) {
    input_log *log = self->log;
    bool decimal_commas = has_decimal_commas(text, self->separator);
    text += strspn(text, BLANKS SEPARATORS ":=\"");
    trim_cells(text);
    if (!parse_whole_number(text, &log->seed) || (strchr(text, ',') && !decimal_commas)) {
        return LINE_ERROR(log, self->line, "%s", "the seed must be one whole number");
    }
    bool is_repeated = log->has_seed;
    log->has_seed = true;
    return is_repeated ? LINE_ERROR(log, self->line, "%s",
                                    "this is a second seed, but a log can hold only one match")
                       : check_cells(self, (cells){text, 1, false});
}

static char *add_row(input_log *log, int line, uint64_t tick, char *inputs, uint32_t players) {
    const log_row *last = log->rows.count ? &log->rows.items[log->rows.count - 1] : NULL;
    if (players == 0 || players > RTK_MAX_PLAYERS) {
        return LINE_ERROR(log, line,
                          "a row must have a tick and 1 to %d inputs, but this one has %u inputs",
                          RTK_MAX_PLAYERS, players);
    }
    if (last && players != log->players) {
        return LINE_ERROR(log, line,
                          "%u input%s, where line %d has %u. Write - for an absent player", players,
                          players == 1 ? "" : "s", last->line, log->players);
    }
    if (tick >= INPUT_LOG_MAX_TICKS) {
        return LINE_ERROR(log, line, "ticks must be below %d", INPUT_LOG_MAX_TICKS);
    }
    if (!last && tick > 1) {
        return LINE_ERROR(log, line,
                          "the first column is the tick, which starts at 0 or 1, not at %u",
                          (uint32_t)tick);
    }
    log->starts_at_zero |= !last && tick == 0;
    uint32_t own_tick = (uint32_t)tick + log->starts_at_zero;
    if (last && own_tick <= last->tick) {
        return LINE_ERROR(
            log, line, "tick %u comes after tick %u. Log each tick once, with its confirmed inputs",
            (uint32_t)tick, last->tick - log->starts_at_zero);
    }
    log->players = players;
    *ARRAY_PUSH(&log->rows) = (log_row){own_tick, line, inputs};
    return NULL;
}

// Above the first row, any line that doesn't look like a row is a title or a heading. A title may
// start with a date or a year, but a row with a typo must not be skipped as one.
static bool looks_like_row(const reader *self, cells line) {
    const char *cell = line.first;
    for (; line.count > 0 && !*cell; line.count--) {
        cell = next_cell(cell);
    }
    uint64_t tick;
    if (line.count > 1 && parse_whole_number(cell, &tick) && tick <= 1) {
        return true;
    }
    bool is_date = *cell && (strpbrk(cell + 1, "-/") || strchr(cell, '.') != strrchr(cell, '.'));
    if (line.count < 2 || (!self->heading_line && (is_date || !strchr(DIGITS "+-", *cell)))) {
        return false;
    }
    bool has_digit = false;
    for (size_t i = 1; i < line.count; i++) {
        cell = next_cell(cell);
        has_digit |= strpbrk(cell, DIGITS) != NULL;
        if (*cell && !strchr(DIGITS "+-", *cell)) {
            return false;
        }
    }
    return has_digit;
}

// Columns with no heading may come before the tick's: an empty margin, or the rows' numbers.
static void read_heading(reader *self, cells heading) {
    const char *cell = heading.first;
    bool has_named = false;
    self->heading_line = 0;
    for (size_t i = 0; heading.has_separator && i < heading.count; i++, cell = next_cell(cell)) {
        if (strcasecmp(cell, "tick") == 0 || strcasecmp(cell, "frame") == 0) {
            self->heading_line = self->line;
            self->tick_column = has_named ? SIZE_MAX : i;
            break;
        }
        has_named |= *cell != '\0';
    }
}

static char *read_row(reader *self, cells row) {
    input_log *log = self->log;
    if (self->heading_line && self->tick_column == SIZE_MAX) {
        return LINE_ERROR(log, self->heading_line, "%s",
                          "the tick must be the first column, with the players' inputs after it");
    }
    if (!log->rows.count && !self->heading_line) {
        for (self->tick_column = 0; !row.first[self->tick_column];) {
            self->tick_column++;
        }
    }
    for (size_t i = 0; i < self->tick_column && row.count > 1; i++, row.count--) {
        if (*row.first && !self->heading_line) {
            return LINE_ERROR(log, self->line, "%s", "this row starts further left than the first");
        }
        row.first = next_cell(row.first);
    }
    char *error = check_cells(self, row);
    uint64_t tick = 0;
    if (!error && !parse_whole_number(row.first, &tick)) {
        return LINE_ERROR(log, self->line, "a row starts with its tick, not \"%.40s\"", row.first);
    }
    return error ? error
                 : add_row(log, self->line, tick, next_cell(row.first), (uint32_t)row.count - 1);
}

static char *read_line(reader *self, char *text) {
    text[strcspn(text, "#")] = '\0';
    text += strspn(text, BLANKS);
    char *word = text + strspn(text, BLANKS SEPARATORS "\"");
    if (strncasecmp(word, "sep=", 4) == 0 && !self->log->rows.count) {
        self->separator = word[4];
        return NULL;
    }
    if (strncasecmp(word, "seed", 4) == 0 && !isalpha((unsigned char)word[4])) {
        return read_seed(self, word + 4);
    }
    // "12:3" is a tick and its first input, as is "12: 3".
    char *after_tick = text + strspn(text, DIGITS);
    after_tick += strspn(after_tick, BLANKS);
    if (isdigit((unsigned char)*text) && *after_tick == ':') {
        *after_tick = ' ';
    }
    cells line = split_cells(text, self->separator);
    if (line.count == 0) {
        return NULL;
    }
    if (self->log->rows.count || looks_like_row(self, line)) {
        return read_row(self, line);
    }
    read_heading(self, line);
    return NULL;
}

char *input_log_read(const char *path, input_log *log) {
    rtk_bytes file;
    char *error = read_whole_file(path, &file);
    *log = (input_log){.path = path, .text = (char *)file.data};
    if (!error && !normalize_text(log->text, file.size)) {
        return must_format("%s: this is not a text file", path);
    }
    reader self = {.log = log, .has_three_decimals = !error && shows_three_decimals(log->text)};
    for (char *rest = log->text; !error && rest;) {
        self.line++;
        error = read_line(&self, strsep(&rest, "\n"));
    }
    return error || log->rows.count ? error : must_format("%s: it has no rows of inputs", path);
}

void input_log_clear(input_log *log) {
    free(log->text);
    free(log->rows.items);
    *log = (input_log){0};
}

// ---- Inputs. Each decoder returns what is wrong with the cell, or NULL.

static const char *decode_bytes(const char *cell, uint32_t size, uint8_t *input) {
    if (strlen(cell) != 3 * (size_t)size - 1) {
        return "has the wrong number of bytes";
    }
    for (uint32_t i = 0; i < size; i++, cell += 3) {
        if (strspn(cell, "0123456789abcdefABCDEF") != 2 || (i + 1 < size && cell[2] != ':')) {
            return "is not a list of hex bytes, such as 01:ff";
        }
        input[i] = (uint8_t)strtoul(cell, NULL, 16);
    }
    return NULL;
}

static const char *decode_number(const char *cell, uint32_t size, uint8_t *input) {
    bool is_negative = *cell == '-';
    const char *digits = cell + (is_negative || *cell == '+');
    uint64_t number;
    if (!parse_whole_number(digits, &number)) {
        return "is not a valid input: write a whole number such as 12 or 0x0c, bytes such as "
               "0c:00, or -";
    }
    if (digits[0] == '0' && isdigit((unsigned char)digits[1]) && number >= 2) {
        return "could be decimal, hex or binary: remove its leading zeroes, or put 0x or 0b before "
               "it";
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
    for (uint32_t slot = 0; slot < log->players; slot++, cell = next_cell(cell)) {
        if (strcmp(cell, "-") == 0) {
            continue;
        }
        *present |= UINT64_C(1) << slot;
        const char *problem = (strchr(cell, ':') ? decode_bytes : decode_number)(
            cell, input_size, inputs + (size_t)slot * input_size);
        if (problem) {
            return LINE_ERROR(log, row->line, "\"%.40s\" %s (an input takes %u byte%s)", cell,
                              problem, input_size, input_size == 1 ? "" : "s");
        }
    }
    return NULL;
}
