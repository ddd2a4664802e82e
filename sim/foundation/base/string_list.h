// A growable list that owns its strings.
#ifndef RETICK_BASE_STRING_LIST_H
#define RETICK_BASE_STRING_LIST_H

#include "base/memory.h"

// All zero is empty. To hand it an allocated string, use ARRAY_PUSH.
typedef ARRAY_OF(char *) string_list;

bool string_list_has(const string_list *list, const char *text);
// Adds a copy of the text, unless the list has it already.
void string_list_add_once(string_list *list, const char *text);
// Frees the strings and leaves the list empty.
void string_list_clear(string_list *list);

#endif
