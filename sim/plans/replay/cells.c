// Copes with the encodings, separators and number formats of different programs and locales.
#include "replay/cells.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool normalize_text(char *text, size_t size) {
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

char *next_cell(const char *cell) {
    return (char *)cell + strlen(cell) + 1;
}

// Spreadsheets that write 1.0 as 1,0 put semicolons or tabs between cells.
bool has_decimal_commas(const char *line, char separator) {
    return separator ? separator != ',' : strpbrk(line, ";\t") != NULL;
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

void trim_cells(char *text) {
    text[trimmed_length(text, strlen(text), BLANKS SEPARATORS "\"")] = '\0';
}

cells split_cells(char *line, char separator) {
    trim_cells(line);
    bool decimal_commas = has_decimal_commas(line, separator);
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

// Accepts 2.58E+02, but not 1.23E+03, from which a spreadsheet may have rounded away a digit.
static bool parse_scientific(const char *text, uint64_t *number) {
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

bool parse_whole_number(const char *text, uint64_t *number) {
    if (parse_scientific(text, number)) {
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

bool may_be_thousands(const char *cell) {
    cell += *cell == '-' || *cell == '+';
    size_t whole = strspn(cell, DIGITS);
    return whole >= 1 && whole <= 3 && *cell != '0' && (cell[whole] == '.' || cell[whole] == ',') &&
           strspn(cell + whole + 1, DIGITS) == 3;
}

bool shows_three_decimals(const char *text) {
    for (const char *at = text; (at = strstr(at, "000")); at++) {
        if (at - text >= 3 && (at[-1] == '.' || at[-1] == ',') && at[-2] == '0' &&
            !strchr(DIGITS ".", at[-3]) && !isdigit((unsigned char)at[3])) {
            return true;
        }
    }
    return false;
}
