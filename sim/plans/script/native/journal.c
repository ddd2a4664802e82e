// Native functions that copy entries out of a machine's journal.
#include "script/native/native.h"
#include "script/values.h"

#include <string.h>

// journal_span(node) returns the number of the first entry still kept, and of the next to come.
static int native_journal_span(lua_State *L) {
    const journal *log = machine_at(L, 1)->log;
    lua_pushinteger(L, (lua_Integer)journal_first(log));
    lua_pushinteger(L, (lua_Integer)journal_end(log));
    return 2;
}

static const journal_entry *entry_argument(lua_State *L) {
    return journal_at(machine_at(L, 1)->log, (uint64_t)luaL_checkinteger(L, 2));
}

// journal_entry(node, number, entity_maker) returns a record, or false if no handler made it.
static int native_journal_entry(lua_State *L) {
    static const char *const fates[] = {"heard", "confirmed", "retracted", "unknown"};
    const journal_entry *entry = entry_argument(L);
    if (!entry || !entry->handler) {
        lua_pushboolean(L, false);
        return 1;
    }
    rtk_entity local = {entry->local_entity.slot, entry->local_entity.generation, 0, 0};
    bool is_local = !rtk_same_entity(local, (rtk_entity){0});
    lua_createtable(L, 0, 8);
    set_text(L, "event",
             entry->kind == JOURNAL_EVENT ? entry->type->name : journal_kind_name(entry->kind));
    push_entity(L, is_local ? local : entry->entity, is_local, 3);
    lua_setfield(L, -2, "entity");
    set_text(L, "handler", entry->handler);
    if (entry->type) {
        push_value(L, entry->type, entry->data, 3);
    } else {
        lua_newtable(L);
    }
    lua_setfield(L, -2, "fields");
    set_text(L, "fate", fates[entry->fate]);
    set_boolean(L, "verified", entry->verified);
    set_integer(L, "tick", entry->tick);
    set_integer(L, "frame", (lua_Integer)entry->frame);
    make_record(L, "entry");
    return 1;
}

static void set_word_list(lua_State *L, const char *name, const char *text) {
    lua_newtable(L);
    for (size_t size; (size = strcspn(text, " ")) > 0; text += size + (text[size] != '\0')) {
        lua_pushlstring(L, text, size);
        append(L);
    }
    lua_setfield(L, -2, name);
}

// self_block(node, number, entity_maker) returns a record, or nil if that entry isn't a block of
// owner state.
static int native_self_block(lua_State *L) {
    const journal_entry *entry = entry_argument(L);
    if (!entry || entry->kind != JOURNAL_SELF) {
        return 0;
    }
    lua_newtable(L);
    push_entity(L, entry->entity, false, 3);
    lua_setfield(L, -2, "entity");
    set_word_list(L, "groups", entry->text);
    set_integer(L, "last_command", (lua_Integer)entry->number);
    set_integer(L, "tick", entry->tick);
    make_record(L, "block");
    return 1;
}

// warning(node, number) returns a record, or nil if that entry isn't a warning.
static int native_warning(lua_State *L) {
    const journal_entry *entry = entry_argument(L);
    if (!entry || entry->kind != JOURNAL_WARNING) {
        return 0;
    }
    lua_newtable(L);
    set_text(L, "text", entry->text);
    set_integer(L, "player", (lua_Integer)entry->number);
    set_integer(L, "tick", entry->tick);
    make_record(L, "warning");
    return 1;
}

const luaL_Reg native_journal_functions[] = {
    {"journal_span", native_journal_span},
    {"journal_entry", native_journal_entry},
    {"self_block", native_self_block},
    {"warning", native_warning},
    {NULL, NULL},
};
