// Describes a desync: the first fields in which two worlds differ, with both values side by side.
#include "game/mismatch.h"

#include "game/mask.h"
#include "values/entity.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHOWN_DIFFERENCES = 3,
    COUNTED_DIFFERENCES = 1000,
    VALUE_BYTES = 200,
};

struct mismatch_text {
    FILE *out;
    char *lines;
    size_t size;
    const char *names[2];
    char *first_field;
    int count;
};

static int larger(size_t a, size_t b) {
    return (int)(a > b ? a : b);
}

static bool is_real(rtk_scalar value) {
    return value.kind == RTK_KIND_FLOAT || value.kind == RTK_KIND_DOUBLE;
}

// How many steps there are from one float to the other, counting both zeros as one value.
static uint64_t ulps_between(rtk_scalar a, rtk_scalar b) {
    uint64_t sign = UINT64_C(1) << (a.kind == RTK_KIND_FLOAT ? 31 : 63);
    uint64_t left = a.bits & (sign - 1);
    uint64_t right = b.bits & (sign - 1);
    if ((a.bits ^ b.bits) & sign) {
        return left + right;
    }
    return left > right ? left - right : right - left;
}

static void write_values(const mismatch_text *self, const rtk_scalar values[2]) {
    char text[2][VALUE_BYTES];
    for (int i = 0; i < 2; i++) {
        rtk_scalar_format(values[i], text[i], sizeof text[i]);
    }
    int name_width = larger(strlen(self->names[0]), strlen(self->names[1]));
    int value_width = larger(strlen(text[0]), strlen(text[1]));
    for (int i = 0; i < 2; i++) {
        fprintf(self->out, "\n  %-*s  %-*s", name_width, self->names[i],
                is_real(values[i]) ? value_width : 0, text[i]);
        if (is_real(values[i])) {
            fprintf(self->out, "  0x%0*" PRIx64, values[i].kind == RTK_KIND_FLOAT ? 8 : 16,
                    values[i].bits);
        }
    }
    if (is_real(values[0]) && values[0].kind == values[1].kind && isfinite(values[0].real) &&
        isfinite(values[1].real)) {
        uint64_t ulps = ulps_between(values[0], values[1]);
        fprintf(self->out, "   %" PRIu64 " ulp%s", ulps, ulps == 1 ? "" : "s");
    }
}

bool mismatch_text_add(void *context, const rtk_difference *difference) {
    mismatch_text *self = context;
    if (self->count == 0) {
        self->first_field = must_copy(difference->field);
    }
    if (self->count < SHOWN_DIFFERENCES) {
        fputs(self->count ? "\n" : "", self->out);
        if (is_entity(difference->entity)) {
            fprintf(self->out, "%s  ", entity_name(difference->entity).text);
        }
        fputs(difference->field, self->out);
        write_values(self, (rtk_scalar[]){difference->left, difference->right});
    }
    return ++self->count < COUNTED_DIFFERENCES;
}

char *mismatch_message(const run_options *options, const char *expected_name, const char *name) {
    const char *bypassed = mask_bypassed_callback(options->ignored, options->ignored_count);
    if (bypassed) {
        return must_format("differs from \"%s\" in state that the game's `%s` leaves out",
                           expected_name, bypassed);
    }
    return strcmp(expected_name, name) == 0
               ? must_copy("differs, as a client, from the server that it hosts")
               : must_format("differs from \"%s\"", expected_name);
}

const char *mismatch_code(const char *expected_name, const char *name) {
    return strcmp(expected_name, name) == 0 ? "worlds-differ-on-host" : "worlds-differ";
}

mismatch_text *mismatch_text_begin(const char *left, const char *right) {
    mismatch_text *self = must_allocate(1, sizeof *self);
    self->out = must_have(open_memstream(&self->lines, &self->size));
    bool is_own_host = strcmp(left, right) == 0;
    self->names[0] = is_own_host ? "as server" : left;
    self->names[1] = is_own_host ? "as client" : right;
    return self;
}

char *mismatch_text_end(mismatch_text *self, char **first_field) {
    if (self->count > SHOWN_DIFFERENCES) {
        fprintf(self->out, "\nand %s%d more", self->count < COUNTED_DIFFERENCES ? "" : "at least ",
                self->count - SHOWN_DIFFERENCES);
    }
    fclose(self->out);
    char *lines = self->count ? must_copy(self->lines) : NULL;
    *first_field = self->first_field;
    free(self->lines);
    free(self);
    return lines;
}
