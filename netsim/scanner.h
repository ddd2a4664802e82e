// Splits typed text into words and numbers with units.
#ifndef NETSIM_SCANNER_H
#define NETSIM_SCANNER_H

#include <retick/netsim_text.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct text_scanner {
    const char *text;
    size_t offset;
    rtk_netsim_error *error; // may be NULL
    // Words that may follow a number without being its unit.
    const char *const *keywords;
    size_t keyword_count;
} text_scanner;

typedef struct text_word {
    size_t start, end;
    char text[40]; // as typed, but cut short and made safe to print
} text_word;

typedef enum quantity {
    DURATION_US,
    CHANCE_PPB,
    RATE_BITS_PER_S,
    PACKETS,
    BYTES
} quantity;

// Fills in *error, unless it is NULL, and returns false.
#ifdef __GNUC__
__attribute__((format(printf, 3, 4)))
#endif
bool rtk_netsim_fail(rtk_netsim_error *error, size_t offset, const char *format, ...);

// The next word, which is empty at the end of the text. Setting offset to its end consumes it.
text_word rtk_netsim_peek_word(const text_scanner *scanner);
// Consumes the next word if it is this one.
bool rtk_netsim_accept_word(text_scanner *scanner, const char *word);
bool rtk_netsim_number_follows(const text_scanner *scanner);
// Reads a number and its unit. Messages call it by name.
bool rtk_netsim_scan(text_scanner *scanner, quantity kind, const char *name, uint64_t most,
                     uint64_t *value);
// The same for a number of bytes that may be negative.
bool rtk_netsim_scan_signed(text_scanner *scanner, const char *name, int32_t most, int32_t *value);

// Writes a value exactly, in the unit that reads best. Returned by value, to go into a printf.
typedef struct quantity_text {
    char text[48];
} quantity_text;
quantity_text rtk_netsim_print(quantity kind, uint64_t value);

#endif
