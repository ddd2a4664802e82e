// Writes text, names and a game's values as Lua source.
#ifndef RETICK_SHRINK_LUA_TEXT_H
#define RETICK_SHRINK_LUA_TEXT_H

#include "base/memory.h"

#include <retick/inspect.h>
#include <stdio.h>

// A string literal of printable ASCII that holds exactly these bytes.
void lua_write_string(FILE *out, const char *text);
void lua_write_bytes(FILE *out, const char *text, size_t size);
// Whether it can name a variable: an identifier, and no keyword.
bool lua_is_name(const char *text);
// Such as `x = ` or `["end"] = `.
void lua_write_key(FILE *out, const char *name);

// The entities that a script names, each as `entities[N]` from 1. Writing one that is new adds it.
typedef ARRAY_OF(rtk_entity) entity_list;

// Writes the entity's name, or `false` for no entity.
void lua_write_entity(FILE *out, entity_list *named, rtk_entity entity);
// Writes a table that a script's `input` or `command` reads as this value. It includes the fields
// that have their defaults, because the game may change those.
void lua_write_value(FILE *out, entity_list *named, const rtk_game *game, const rtk_type *type,
                     const void *value);

#endif
