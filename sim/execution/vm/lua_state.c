// Walks tables and upvalues from the globals, the registry and the stack. Metatables, userdata and
// the locals of coroutines aren't entered.
#include "vm/lua_state.h"

#include "base/digest.h"
#include "base/word_map.h"
#include "vm/lua_builtins.h"

#include <stdlib.h>
#include <string.h>

enum {
    STACK_SLOTS = 16,
    MAX_OBJECTS = 1 << 20,
    MAX_WATCHED_KEYS = 256,
    // In the harness's own table. The first holds each object of the latest walk at its id.
    OWN_OBJECTS = -1,
    OWN_STACK = -2,
};

// The key of a root is its kind, plus ROOT_COUNT times the number of its state.
typedef enum root_kind {
    ROOT_GLOBALS,
    ROOT_STACK,
    ROOT_REGISTRY,
    ROOT_COUNT,
} root_kind;

lua_thread *lua_main_threads[MAX_LUA_STATES];

static struct {
    vm_state state;
    word_map ids;                  // by address
    ARRAY_OF(lua_thread *) owners; // of each object
} walk;

static void set_own(lua_thread *thread, int key) {
    lua_api_push_own(thread);
    lua.pushvalue(thread, -2);
    lua.rawseti(thread, -2, key);
    lua_api_pop(thread, 2);
}

void lua_state_keep_stacks(void) {
    for (size_t i = 0; i < MAX_LUA_STATES; i++) {
        lua_thread *thread = lua_main_threads[i];
        if (!thread || !lua.checkstack(thread, STACK_SLOTS)) {
            continue;
        }
        int top = lua.gettop(thread);
        lua.createtable(thread, top, 0);
        for (int index = 1; index <= top; index++) {
            lua.pushvalue(thread, index);
            lua.rawseti(thread, -2, index);
        }
        set_own(thread, OWN_STACK);
    }
}

// This and push_object may leave other values below the one that they push.
static void push_root(lua_thread *thread, root_kind kind) {
    if (kind == ROOT_GLOBALS) {
        lua_api_push_globals(thread);
    } else if (kind == ROOT_REGISTRY) {
        lua.pushvalue(thread, lua.registry);
    } else {
        lua_api_push_own(thread);
        lua.rawgeti(thread, -1, OWN_STACK);
    }
}

static int push_object(lua_thread *thread, uint64_t id) {
    lua_api_push_own(thread);
    lua.rawgeti(thread, -1, OWN_OBJECTS);
    lua.rawgeti(thread, -1, (int64_t)id);
    return lua.gettop(thread);
}

// ---- Reading

// Takes an absolute index.
static vm_value copy_value(lua_thread *thread, int index) {
    vm_value value = lua_api_value(thread, index);
    if (value.type == VM_TEXT) {
        value.text = memcpy(must_allocate(value.bits + 1, 1), value.text, value.bits);
    }
    if (value.type != VM_OBJECT) {
        return value;
    }
    // A C function without upvalues has one address in all states.
    uint64_t key = digest_number(value.bits, (uintptr_t)lua.topointer(thread, lua.registry));
    if (!word_map_get(&walk.ids, key)) {
        word_map_set(&walk.ids, key, walk.state.objects.count);
        lua_api_push_own(thread);
        lua.rawgeti(thread, -1, OWN_OBJECTS);
        lua.pushvalue(thread, index);
        lua.rawseti(thread, -2, (int64_t)walk.state.objects.count);
        lua_api_pop(thread, 2);
        ARRAY_PUSH(&walk.state.objects)->is_table = lua.type(thread, index) == KIND_TABLE;
        *ARRAY_PUSH(&walk.owners) = thread;
    }
    return (vm_value){VM_OBJECT, .bits = word_map_get(&walk.ids, key)};
}

// Pops its value.
static void add_variable(lua_thread *thread, vm_object_id owner, const char *name, uint64_t key) {
    vm_slot slot = {
        {VM_VARIABLE, key, must_copy(name)}, copy_value(thread, lua.gettop(thread)), owner};
    *ARRAY_PUSH(&walk.state.slots) = slot;
    lua_api_pop(thread, 1);
}

// A C function's upvalues have no names, and _ENV is only another way to the globals.
static void add_upvalues(lua_thread *thread, int function, vm_object_id owner) {
    const char *name;
    for (int number = 1; (name = lua.getupvalue(thread, function, number)); number++) {
        if (*name) {
            add_variable(thread, owner, strcmp(name, "_ENV") == 0 ? "" : name, (uint64_t)number);
        } else {
            lua_api_pop(thread, 1);
        }
    }
}

static void add_entries(lua_thread *thread, int table, vm_object_id owner) {
    lua_keys keys = lua_api_sorted_keys(thread, table);
    vm_slot *slots = must_allocate(keys.count + 1, sizeof *slots);
    lua.pushnil(thread);
    for (size_t i = 0; i < keys.count && lua.next(thread, table); i++, lua_api_pop(thread, 1)) {
        if (!lua_api_is_own_key(thread, -2)) {
            slots[i].key = copy_value(thread, table + 1);
            slots[i].value = copy_value(thread, table + 2);
            slots[i].owner = owner;
        }
    }
    for (size_t i = 0; i < keys.count; i++) {
        if (slots[keys.items[i].index].key.type != VM_NIL) {
            *ARRAY_PUSH(&walk.state.slots) = slots[keys.items[i].index];
        }
    }
    free(slots);
    free(keys.items);
}

static void add_slots(vm_object_id id) {
    lua_thread *thread = walk.owners.items[id];
    int top = lua.gettop(thread), object = push_object(thread, id);
    size_t first = walk.state.slots.count;
    if (lua.type(thread, object) == KIND_TABLE) {
        add_entries(thread, object, id);
    } else if (lua.type(thread, object) == KIND_FUNCTION) {
        add_upvalues(thread, object, id);
    }
    lua.settop(thread, top);
    walk.state.objects.items[id].first_slot = first;
    walk.state.objects.items[id].slot_count = walk.state.slots.count - first;
}

// The VM's own temporaries have names in brackets.
static void add_callers_variables(lua_thread *thread) {
    lua_frame frame;
    char place[VM_PLACE_BYTES];
    const char *name;
    if (lua.type(thread, 1) != KIND_TABLE || !lua_api_find_script(thread, 1, &frame, place)) {
        return;
    }
    walk.state.subject = (vm_object_id)copy_value(thread, 1).bits;
    for (int number = 1; (name = lua.getlocal(thread, &frame, number)); number++) {
        if (*name == '(') {
            lua_api_pop(thread, 1);
        } else {
            add_variable(thread, 0, name, 0);
        }
    }
    lua.getinfo(thread, "f", &frame);
    add_upvalues(thread, lua.gettop(thread), 0);
    lua_api_pop(thread, 1);
}

static void add_roots(lua_thread *thread, size_t number) {
    static const char *const names[ROOT_COUNT] = {"", "stack", "registry"};
    int top = lua.gettop(thread);
    lua.createtable(thread, 0, 0);
    set_own(thread, OWN_OBJECTS);
    if (thread == lua_builtins_caller()) {
        add_callers_variables(thread);
    }
    for (root_kind kind = 0; kind < ROOT_COUNT; kind++, lua.settop(thread, top)) {
        push_root(thread, kind);
        add_variable(thread, 0, names[kind], kind + ROOT_COUNT * number);
    }
}

vm_state lua_state_read(void) {
    lua_thread *caller = lua_builtins_caller();
    free(walk.ids.entries);
    free(walk.owners.items);
    memset(&walk, 0, sizeof walk);
    *ARRAY_PUSH(&walk.state.objects) = (vm_object){0};
    *ARRAY_PUSH(&walk.owners) = NULL;
    if (!caller) {
        lua_state_keep_stacks();
    }
    for (size_t i = 0; i < (caller ? 1 : MAX_LUA_STATES); i++) {
        lua_thread *thread = caller ? caller : lua_main_threads[i];
        if (thread && lua.checkstack(thread, STACK_SLOTS)) {
            add_roots(thread, i);
        }
    }
    walk.state.objects.items[0].slot_count = walk.state.slots.count;
    for (vm_object_id id = 1; id < walk.state.objects.count && id < MAX_OBJECTS; id++) {
        add_slots(id);
    }
    vm_state_finish(&walk.state);
    return walk.state;
}

// ---- Writing

static int push_any(lua_thread *thread, const vm_value *value) {
    if (value->type == VM_OBJECT) {
        return push_object(thread, value->bits);
    }
    lua_api_push(thread, value);
    return lua.gettop(thread);
}

void lua_state_write(vm_object_id owner, const vm_value *key, const vm_value *value) {
    lua_thread *thread = walk.owners.items[owner];
    if (!thread) {
        return;
    }
    int top = lua.gettop(thread), object = push_object(thread, owner);
    int written = push_any(thread, value);
    if (key->type == VM_VARIABLE) {
        lua.setupvalue(thread, object, (int)key->bits);
    } else if (lua.type(thread, object) == KIND_TABLE) {
        push_any(thread, key);
        lua.pushvalue(thread, written);
        lua.rawset(thread, object);
    }
    lua.settop(thread, top);
}

vm_object_id lua_state_add_table(vm_object_id neighbour) {
    lua_thread *thread = walk.owners.items[neighbour];
    if (!thread) {
        return 0;
    }
    lua_api_push_own(thread);
    lua.rawgeti(thread, -1, OWN_OBJECTS);
    lua.createtable(thread, 0, 0);
    lua.rawseti(thread, -2, (int64_t)walk.owners.count);
    lua_api_pop(thread, 2);
    *ARRAY_PUSH(&walk.owners) = thread;
    return (vm_object_id)walk.owners.count - 1;
}

// ---- One value

// It is the same in any order of the keys.
static uint64_t digest_entries(lua_thread *thread, int table) {
    uint64_t sum = 0;
    lua.pushnil(thread);
    for (int i = 0; i < MAX_WATCHED_KEYS && lua.next(thread, table); i++, lua_api_pop(thread, 1)) {
        vm_value key = lua_api_value(thread, -2), value = lua_api_value(thread, -1);
        sum += digest_number(vm_value_digest(&key), vm_value_digest(&value));
    }
    return sum;
}

static void push_child(lua_thread *thread, const vm_value *key) {
    int owner = lua.gettop(thread);
    lua_kind kind = lua.type(thread, owner);
    if (key->type != VM_VARIABLE && kind == KIND_TABLE) {
        lua_api_push(thread, key);
        lua.rawget(thread, owner);
    } else if (key->type != VM_VARIABLE || kind != KIND_FUNCTION ||
               !lua.getupvalue(thread, owner, (int)key->bits)) {
        lua.pushnil(thread);
    }
}

uint64_t lua_state_digest_at(const vm_path *path) {
    uint64_t root = path->keys[0].bits;
    bool has_root = path->count && path->keys[0].type == VM_VARIABLE;
    lua_thread *thread = has_root ? lua_main_threads[root / ROOT_COUNT % MAX_LUA_STATES] : NULL;
    if (!thread || !lua.checkstack(thread, STACK_SLOTS + VM_PATH_KEYS)) {
        return 0;
    }
    int top = lua.gettop(thread);
    push_root(thread, (root_kind)(root % ROOT_COUNT));
    for (size_t i = 1; i < path->count; i++) {
        push_child(thread, &(vm_value){path->keys[i].type, path->keys[i].bits, path->keys[i].text});
    }
    vm_value value = lua_api_value(thread, -1);
    uint64_t digest = path->is_cut && lua.type(thread, -1) == KIND_TABLE
                          ? digest_entries(thread, lua.gettop(thread))
                      : value.type == VM_NIL ? 0
                                             : vm_value_digest(&value);
    lua.settop(thread, top);
    return digest;
}
