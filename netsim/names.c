// Finds the valid name that is nearest to a misspelt one.
#include <retick/netsim_text.h>

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_NAME_BYTES = 64
};

// Unlike tolower, this is the same in every locale.
static size_t fold_case(const char *name, unsigned char folded[MAX_NAME_BYTES]) {
    size_t length = 0;
    for (; length < MAX_NAME_BYTES && name[length] != '\0'; length++) {
        unsigned char letter = (unsigned char)name[length];
        folded[length] = (unsigned char)(letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter);
    }
    return length;
}

static int least(int a, int b) {
    return a < b ? a : b;
}

size_t rtk_netsim_name_distance(const char *a, const char *b) {
    unsigned char x[MAX_NAME_BYTES];
    unsigned char y[MAX_NAME_BYTES];
    size_t x_length = fold_case(a, x);
    size_t y_length = fold_case(b, y);
    // edits[i][j] turn the first i letters of x into the first j of y.
    uint8_t edits[MAX_NAME_BYTES + 1][MAX_NAME_BYTES + 1];
    for (size_t i = 0; i <= x_length; i++) {
        for (size_t j = 0; j <= y_length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = (uint8_t)(i + j);
                continue;
            }
            int best = least(edits[i - 1][j], edits[i][j - 1]) + 1;
            best = least(best, edits[i - 1][j - 1] + (x[i - 1] != y[j - 1]));
            if (i > 1 && j > 1 && x[i - 1] == y[j - 2] && x[i - 2] == y[j - 1]) {
                best = least(best, edits[i - 2][j - 2] + 1);
            }
            edits[i][j] = (uint8_t)best;
        }
    }
    return edits[x_length][y_length];
}

const char *rtk_netsim_nearest_name(const char *name, const char *const *names, size_t count) {
    const char *nearest = NULL;
    size_t nearest_distance = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t distance = rtk_netsim_name_distance(name, names[i]);
        if (distance < nearest_distance) {
            nearest = names[i];
            nearest_distance = distance;
        }
    }
    return nearest;
}
