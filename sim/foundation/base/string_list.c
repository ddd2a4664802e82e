// Searches, extends and frees lists of strings.
#include "base/string_list.h"

#include <stdlib.h>
#include <string.h>

bool string_list_has(const string_list *list, const char *text) {
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i], text) == 0) {
            return true;
        }
    }
    return false;
}

void string_list_add_once(string_list *list, const char *text) {
    if (!string_list_has(list, text)) {
        *ARRAY_PUSH(list) = must_copy(text);
    }
}

void string_list_clear(string_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i]);
    }
    free(list->items);
    *list = (string_list){0};
}
