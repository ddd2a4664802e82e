// Checking and cutting UTF-8.
#ifndef RETICK_WORLD_UTF8_H
#define RETICK_WORLD_UTF8_H

#include <retick/base.h>

// Overlong forms, surrogates and anything past U+10FFFF aren't valid. A zero byte is.
bool rt_valid_utf8(const char *text, size_t size);
// The size of the longest prefix of those bytes that doesn't end inside a character.
size_t rt_utf8_prefix(const char *text, size_t size);

#endif
