// Reads a log of inputs as programs, spreadsheets and editors really save one.
#include "replay/input_log.h"

#include "base/files.h"
#include "replay/saved_run.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define DIGITS "0123456789"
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

// ---- Cells

typedef struct reader {
    input_log *log;
    int line;
    bool has_three_decimals;
    char separator;     // as a line "sep=" gave it; or 0
    size_t tick_column; // from 0
    int heading_line;   // the latest line above the rows, if it names the tick's column; or 0
} reader;

typedef struct cells {
    char *first; // each is closed by a zero, and the next follows it
    size_t count;
    bool has_separator; // other than blanks
} cells;

static char *next_cell(const char *cell) {
    return (char *)cell + strlen(cell) + 1;
}

// Spreadsheets that write 1.0 as 1,0 put semicolons or tabs between cells.
static bool has_decimal_commas(const reader *self, const char *line) {
    return self->separator ? self->separator != ',' : strpbrk(line, ";\t") != NULL;
}

static size_t cell_length(const char *at, bool decimal_commas) {
    size_t length = strcspn(at, BLANKS SEPARATORS);
    while (decimal_commas && length > 0 && at[length] == ',' &&
           isdigit((unsigned char)at[length - 1]) && isdigit((unsigned char)at[length + 1])) {
        length += 1 + strcspn(at + length + 1, BLANKS SEPARATORS);
    }
    return length;
}

static size_t trimmed_length(const char *text, size_t length, const char *dropped) {
    while (length > 0 && strchr(dropped, text[length - 1])) {
        length--;
    }
    return length;
}

// Packs a line's cells together in its own place, without their quotes or the empty ones at its
// end.
static cells split_cells(const reader *self, char *line) {
    line[trimmed_length(line, strlen(line), BLANKS SEPARATORS "\"")] = '\0';
    bool decimal_commas = has_decimal_commas(self, line);
    cells split = {.first = line};
    char *to = line;
    for (char *at = line + strspn(line, BLANKS); *at; split.count++) {
        bool is_quoted = *at == '"';
        at += is_quoted ? 1 + strspn(at + 1, BLANKS) : 0;
        size_t length = is_quoted ? strcspn(at, "\"") : cell_length(at, decimal_commas);
        char *next = at + length + (is_quoted && at[length]);
        next += strspn(next, BLANKS);
        if (*next && strchr(SEPARATORS, *next)) {
            split.has_separator = true;
            next += 1 + strspn(next + 1, BLANKS);
        }
        length = trimmed_length(at, length, BLANKS);
        memmove(to, at, length);
        to += length;
        *to++ = '\0';
        at = next;
    }
    return split;
}

// ---- Numbers

// Such as 2.58E+02. In 1.23E+03 a spreadsheet may have rounded a digit away, so that is refused.
static bool read_scientific(const char *text, uint64_t *number) {
    char plain[40];
    size_t mantissa = strspn(text, DIGITS ".,"), whole = strspn(text, DIGITS);
    if (!whole || strlen(text) >= sizeof plain || strncasecmp(text + mantissa, "e+", 2) != 0) {
        return false;
    }
    memcpy(plain, text, strlen(text) + 1);
    if (whole < mantissa) {
        plain[whole] = '.';
    }
    char *end;
    long double value = strtold(plain, &end);
    size_t decimals = whole < mantissa ? mantissa - whole - 1 : 0;
    bool may_be_rounded = decimals >= 2 && strtoul(text + mantissa + 2, NULL, 10) > decimals;
    // The programs that write this form hold their numbers as doubles.
    *number = value < 0x1p53L ? (uint64_t)value : 0;
    return !*end && !may_be_rounded && (long double)*number == value;
}

// A whole number may end in a decimal point or comma, and zeroes.
static bool read_number(const char *text, uint64_t *number) {
    if (read_scientific(text, number)) {
        return true;
    }
    int base = strncasecmp(text, "0x", 2) == 0 ? 16 : strncasecmp(text, "0b", 2) == 0 ? 2 : 10;
    text += base == 10 ? 0 : 2;
    char *end;
    errno = 0;
    *number = strtoull(text, &end, base);
    if (base == 10 && end != text && (*end == '.' || *end == ',')) {
        end += 1 + strspn(end + 1, "0");
    }
    return isxdigit((unsigned char)*text) && end != text && errno == 0 && !*end;
}

// Whether it has the form of 1.000 or 12,500, which are thousands in some countries.
static bool may_be_thousands(const char *cell) {
    cell += *cell == '-' || *cell == '+';
    size_t whole = strspn(cell, DIGITS);
    return whole >= 1 && whole <= 3 && *cell != '0' && (cell[whole] == '.' || cell[whole] == ',') &&
           strspn(cell + whole + 1, DIGITS) == 3;
}

// Zero is written with decimals only where all numbers are.
static bool shows_three_decimals(const char *text) {
    for (const char *at = text; (at = strstr(at, "000")); at++) {
        if (at - text >= 3 && (at[-1] == '.' || at[-1] == ',') && at[-2] == '0' &&
            !strchr(DIGITS ".", at[-3]) && !isdigit((unsigned char)at[3])) {
            return true;
        }
    }
    return false;
}

static char *check_cells(const reader *self, cells row) {
    const char *cell = row.first;
    for (size_t i = 0; i < row.count; i++, cell = next_cell(cell)) {
        if (!*cell) {
            return MISTAKE(self->log, self->line, "%s",
                           "a cell is empty. Write - for an absent player, or 0");
        }
        if (may_be_thousands(cell) && !self->has_three_decimals) {
            return MISTAKE(self->log, self->line,
                           "\"%.40s\" could have decimals or thousands. Save the numbers with "
                           "digits alone",
                           cell);
        }
    }
    return NULL;
}

// ---- Lines

static char *read_seed(const reader *self, char *text) {
    input_log *log = self->log;
    bool decimal_commas = has_decimal_commas(self, text);
    text += strspn(text, BLANKS SEPARATORS ":=\"");
    text[trimmed_length(text, strlen(text), BLANKS SEPARATORS "\"")] = '\0';
    if (!read_number(text, &log->seed) || (strchr(text, ',') && !decimal_commas)) {
        return MISTAKE(log, self->line, "%s", "the seed must be one whole number");
    }
    bool is_repeated = log->has_seed;
    log->has_seed = true;
    return is_repeated ? MISTAKE(log, self->line, "%s", "a second seed: a log holds one match")
                       : check_cells(self, (cells){text, 1, false});
}

static char *add_row(input_log *log, int line, uint64_t tick, char *inputs, uint32_t players) {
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
    *ARRAY_PUSH(&log->rows) = (log_row){own_tick, line, inputs};
    return NULL;
}

// Above the first row, a line that isn't meant as one is a title or a heading. A title may start
// with a date or a year, but a row with a slip in it must not be skipped.
static bool is_meant_as_row(const reader *self, cells line) {
    const char *cell = line.first;
    for (; line.count > 0 && !*cell; line.count--) {
        cell = next_cell(cell);
    }
    uint64_t tick;
    if (line.count > 1 && read_number(cell, &tick) && tick <= 1) {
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
        return MISTAKE(log, self->heading_line, "%s",
                       "the tick must be the first column, with the players' inputs after it");
    }
    if (!log->rows.count && !self->heading_line) {
        for (self->tick_column = 0; !row.first[self->tick_column];) {
            self->tick_column++;
        }
    }
    for (size_t i = 0; i < self->tick_column && row.count > 1; i++, row.count--) {
        if (*row.first && !self->heading_line) {
            return MISTAKE(log, self->line, "%s", "this row starts further left than the first");
        }
        row.first = next_cell(row.first);
    }
    char *error = check_cells(self, row);
    uint64_t tick = 0;
    if (!error && !read_number(row.first, &tick)) {
        return MISTAKE(log, self->line, "a row starts with its tick, not \"%.40s\"", row.first);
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
    cells line = split_cells(self, text);
    if (line.count == 0) {
        return NULL;
    }
    if (self->log->rows.count || is_meant_as_row(self, line)) {
        return read_row(self, line);
    }
    read_heading(self, line);
    return NULL;
}

char *input_log_read(const char *path, input_log *log) {
    rtk_bytes file;
    char *error = read_whole_file(path, &file);
    *log = (input_log){.path = path, .text = (char *)file.data};
    if (!error && !make_plain(log->text, file.size)) {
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
        return "is no input: write a whole number such as 12 or 0x0c, bytes such as 0c:00, or -";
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
