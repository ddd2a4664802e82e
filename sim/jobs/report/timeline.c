// Looks up lanes and columns, and collects a timeline's notes.
#include "report/timeline.h"

#include "base/json.h"

#include <stdlib.h>
#include <string.h>

lane *timeline_lane(timeline *self, const char *name) {
    for (size_t i = 0; name && i < self->lane_count; i++) {
        if (strcmp(self->lanes[i].name, name) == 0) {
            return &self->lanes[i];
        }
    }
    return NULL;
}

size_t timeline_column(const timeline *self, uint64_t time_us) {
    uint64_t column = time_us < self->start_us ? 0 : (time_us - self->start_us) / self->column_us;
    return column < self->column_count ? column : self->column_count - 1;
}

void timeline_note(timeline *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vformat(format, arguments);
    va_end(arguments);
    json_array_append_new(self->notes, json_text(text));
    free(text);
}
