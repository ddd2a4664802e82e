// Stores a series of saves as runs of changed bytes, and plays it back.
#include "adapter/film.h"

#include <stdlib.h>
#include <string.h>

typedef struct run_head {
    uint32_t offset, size;
} run_head;

size_t next_difference(byte_buffer left, byte_buffer right, size_t at) {
    size_t size = left.size < right.size ? left.size : right.size;
    while (at + sizeof(uint64_t) <= size && word_at(left.data + at) == word_at(right.data + at)) {
        at += sizeof(uint64_t);
    }
    while (at < size && left.data[at] == right.data[at]) {
        at++;
    }
    return at < size ? at : SIZE_MAX;
}

static void append(byte_buffer *to, const void *bytes, size_t size) {
    byte_buffer_resize(to, to->size + size);
    memcpy(to->data + to->size - size, bytes, size);
}

void film_add(film *self, size_t age, size_t order, rtk_bytes save) {
    byte_buffer next = {.data = (uint8_t *)save.data, .size = save.size};
    byte_buffer_resize(&self->latest, save.size);
    for (size_t at = next_difference(self->latest, next, 0); at != SIZE_MAX;) {
        size_t start = at, end;
        do {
            end = at + 1;
            at = next_difference(self->latest, next, end);
        } while (at != SIZE_MAX && at - end <= sizeof(run_head));
        append(&self->changes, &(run_head){(uint32_t)start, (uint32_t)(end - start)},
               sizeof(run_head));
        append(&self->changes, save.data + start, end - start);
    }
    byte_buffer_set(&self->latest, save);
    *ARRAY_PUSH(&self->frames) = (film_frame){age, order, save.size, self->changes.size};
}

void film_clear(film *self) {
    free(self->frames.items);
    free(self->changes.data);
    free(self->latest.data);
    *self = (film){0};
}

static void show_next(projector *self) {
    const film_frame *frame = &self->source->frames.items[self->shown];
    size_t at = self->shown++ ? frame[-1].changes_end : 0;
    byte_buffer_set(&self->before, bytes_of(self->now));
    byte_buffer_resize(&self->now, frame->size);
    while (at < frame->changes_end) {
        run_head head;
        memcpy(&head, self->source->changes.data + at, sizeof head);
        memcpy(self->now.data + head.offset, self->source->changes.data + at + sizeof head,
               head.size);
        at += sizeof head + head.size;
    }
}

const film_frame *projector_seek(projector *self, size_t age) {
    const film_frame *frames = self->source->frames.items;
    while (self->shown < self->source->frames.count && frames[self->shown].age <= age) {
        show_next(self);
    }
    return self->shown && frames[self->shown - 1].age == age ? &frames[self->shown - 1] : NULL;
}

void projector_close(projector *self) {
    free(self->now.data);
    free(self->before.data);
}
