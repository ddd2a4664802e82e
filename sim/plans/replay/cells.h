// Splits text into cells and reads their numbers, in the forms that spreadsheets and editors save.
#ifndef RETICK_REPLAY_CELLS_H
#define RETICK_REPLAY_CELLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BLANKS " \t"
#define DIGITS "0123456789"
#define SEPARATORS ",;|"

typedef struct cells {
    char *first; // each cell ends in a zero byte, and the next one follows it
    size_t count;
    bool has_separator; // the line uses something other than blanks between cells
} cells;

// Converts UTF-16, byte order marks and line endings in place, leaving one byte for each character
// and one line feed for each line. Returns false if the file isn't text.
bool normalize_text(char *text, size_t size);

// Whether commas in the line are decimal marks. `separator` is the one that the file declares, or
// 0.
bool has_decimal_commas(const char *line, char separator);
// Removes blanks, separators and quotes from the end of the text.
void trim_cells(char *text);
// Splits a line in place, dropping quotes and any empty cells at its end.
cells split_cells(char *line, char separator);
char *next_cell(const char *cell);

// Reads a whole number in decimal, hex, binary or scientific notation. It may end in ".0" or ",0".
bool parse_whole_number(const char *text, uint64_t *number);
// Whether the cell looks like 1.000 or 12,500, where the mark separates thousands in some
// countries.
bool may_be_thousands(const char *cell);
// Whether the text contains a zero with three decimals, which shows that all its numbers have them.
bool shows_three_decimals(const char *text);

#endif
