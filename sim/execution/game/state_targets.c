// Follows a pointer as the graph does, and tells the game's own memory from a library's.
#include "game/state_targets.h"

#include "graph/graph.h"

#include <stdlib.h>
#include <string.h>

enum {
    LUA_ALLOCATION_FRAMES = 6
};

// ---- Types

typedef struct known_game {
    const debug_module *debug; // its types keep it open, so no other game can get its address
    graph_types *types;
    size_t users;
} known_game;

// Reading debug information takes longer than a short run, so types last until another game's are
// read.
static ARRAY_OF(known_game) games;

static void forget_unused_types(void) {
    for (size_t i = games.count; i-- > 0;) {
        if (games.items[i].users == 0) {
            graph_types_close(games.items[i].types);
            games.items[i] = games.items[--games.count];
        }
    }
}

graph_types *state_types_hold(sandbox *box) {
    sandbox_map map = sandbox_get_map(box);
    const debug_module *debug = map.modules.items[0].debug;
    sandbox_map_free(&map);
    for (size_t i = 0; i < games.count; i++) {
        if (games.items[i].debug == debug) {
            games.items[i].users++;
            return games.items[i].types;
        }
    }
    forget_unused_types();
    graph_types *types = graph_types_open();
    graph_memory_close(graph_memory_open(types, box));
    *ARRAY_PUSH(&games) = (known_game){debug, types, 1};
    return types;
}

void state_types_release(const graph_types *types) {
    for (size_t i = 0; i < games.count; i++) {
        games.items[i].users -= games.items[i].types == types;
    }
}

char *live_state_check_type(sandbox *box, const char *type_name) {
    graph_types *types = state_types_hold(box);
    Dwarf_Die entry;
    char *problem = NULL;
    type_index_find(&types->reader.index, type_name, &entry, &problem);
    state_types_release(types);
    return problem;
}

// ---- Pointers

const graph_shape *state_pointee(const graph_memory *memory, const state_place *pointer) {
    const graph_shape *shape = pointer->object.shape;
    return shape->kind == SHAPE_POINTER ? shape_item(memory->types, shape)
                                        : &memory->types->untyped;
}

static bool is_allocated_by_library(const graph_memory *memory, const sandbox_block *block) {
    uint32_t offsets[SANDBOX_SITE_CALLS];
    for (size_t i = 0, count = sandbox_site_calls(block->site, offsets); i < count; i++) {
        uint64_t in_file;
        const sandbox_module *in =
            graph_module_at(memory, memory->map.image_start + offsets[i], &in_file);
        if (in && !in->is_runtime) {
            return in != memory->map.modules.items;
        }
    }
    return false;
}

// A Lua state keeps its objects in unions and behind casts, so even its types don't describe it.
static bool leads_into_library(const graph_memory *memory, const state_place *pointer,
                               const graph_target *target) {
    const graph_shape *shape = pointer->object.shape;
    const data_type *declared = shape->kind != SHAPE_POINTER ? NULL
                                : shape->library.kind
                                    ? shape->library.item
                                    : type_reader_target(&memory->types->reader, shape->type);
    if (pointer->group->is_opaque ||
        (declared && declared->name && strcmp(declared->name, "lua_State") == 0)) {
        return true;
    }
    return !target->object.shape->type && target->block &&
           ((declared && declared->is_incomplete) ||
            is_allocated_by_library(memory, target->block));
}

state_target state_target_of(const state_reader *reader, const state_place *pointer,
                             uintptr_t address) {
    const graph_memory *memory = reader->memory;
    graph_target target = graph_follow(memory, pointer->object.shape, address);
    graph_object object = target.object;
    if (!object.size) {
        return (state_target){.group = NULL};
    }
    if (leads_into_library(memory, pointer, &target)) {
        sandbox_span all = graph_readable_part(memory, target.extent);
        return (state_target){{all.start, all.size, &memory->types->untyped, false},
                              group_of_library(reader->groups, pointer->group),
                              RANK_UNTYPED};
    }
    const graph_shape *shape = object.shape;
    object.is_array |= shape->kind == SHAPE_NUMBER || shape->kind == SHAPE_POINTER;
    bool is_whole = object.address == target.extent.start && shape->kind != SHAPE_NUMBER;
    bool is_unordered = pointer->is_unordered || pointer->group->rule == RULE_ORDER;
    return (state_target){object,
                          object.is_array ? pointer->group
                                          : group_of_target(reader->groups, pointer->group, shape,
                                                            shape->type ? 0 : object.size),
                          !shape->type   ? RANK_UNTYPED
                          : is_unordered ? RANK_UNORDERED
                          : is_whole     ? RANK_WHOLE
                                         : RANK_PARTIAL};
}

// A game's own allocator keeps objects in an array of bytes, and they are read by their own types.
bool state_target_is_within(const graph_memory *memory, graph_object known,
                            const state_place *pointer, uintptr_t address) {
    return address - known.address <= known.size &&
           (state_pointee(memory, pointer)->kind != SHAPE_RECORD ||
            (!object_is_storage(known) &&
             (known.is_array || address - known.address < known.size)) ||
            pointer->group->is_opaque || known.shape == &memory->types->untyped);
}

bool state_covers(graph_object known, graph_object wanted) {
    return wanted.address - known.address < known.size &&
           (wanted.shape->kind != SHAPE_RECORD || !object_is_storage(known) || !known.shape->type);
}

uint64_t state_fixed_target(const graph_memory *memory, graph_target target, uintptr_t address) {
    switch (target.kind) {
    case GRAPH_TO_NUMBER: return state_without_fill(address, sizeof address, RULE_EXACT);
    case GRAPH_TO_CONSTANT:
    case GRAPH_TO_VARIABLE: return address - memory->map.image_start;
    default: return target.kind;
    }
}

// ---- Roots

static state_place root_at(const state_reader *reader, graph_object object, const char *name) {
    const state_group *group = group_of_root(reader->groups, name);
    return (state_place){object, group, .key = group->id};
}

// `create` may return a Lua state itself, and then no pointer's type says what it is.
static bool is_lua_state(const graph_memory *memory, const sandbox_block *block) {
    static struct {
        const debug_module *game;
        sandbox_site site;
        bool answer;
    } last;
    if (last.game != memory->map.modules.items->debug || last.site != block->site) {
        source_frame frames[LUA_ALLOCATION_FRAMES];
        last.game = memory->map.modules.items->debug;
        last.site = block->site;
        last.answer = false;
        size_t count =
            sandbox_site_frames(&memory->map, block->site, frames, LUA_ALLOCATION_FRAMES);
        for (size_t i = 0; i < count; i++) {
            last.answer |= strcmp(frames[i].function, "lua_newstate") == 0 ||
                           strcmp(frames[i].function, "luaL_newstate") == 0;
        }
    }
    return last.answer;
}

static void each_variable(const state_reader *reader, sandbox_span section,
                          void (*each)(void *context, const state_place *root), void *context) {
    const graph_memory *memory = reader->memory;
    for (uintptr_t at = section.start; at < section.start + section.size;) {
        graph_variable variable = graph_variable_at(memory, at);
        declaration declared = graph_variable_declaration(memory, &variable);
        const graph_shape *shape = shape_of(memory->types, declared.type);
        size_t size = declared.type ? shape->size : variable.extent.size;
        char *name = declared.full_name
                         ? must_copy(declared.full_name)
                         : must_format("globals+%zu", (size_t)(at - memory->map.image_start));
        state_place root = root_at(reader, object_make(shape, variable.extent.start, size), name);
        each(context, &root);
        free(name);
        at = variable.extent.start + (variable.extent.size ? variable.extent.size : section.size);
    }
}

void state_each_root(const state_reader *reader, const live_state_desc *desc,
                     void (*each)(void *context, const state_place *root), void *context) {
    const graph_memory *memory = reader->memory;
    graph_roots roots = {desc->instance, desc->type_name, true};
    graph_target target = graph_instance_of(memory, &roots);
    graph_object instance = target.object;
    if (instance.size && target.block && is_lua_state(memory, target.block)) {
        sandbox_span all = graph_readable_part(memory, target.extent);
        state_place root =
            root_at(reader, (graph_object){all.start, all.size, &memory->types->untyped, false},
                    "instance");
        root.group = group_of_library(reader->groups, root.group);
        each(context, &root);
    } else if (instance.size) {
        bool has_members = !instance.is_array && instance.shape->kind != SHAPE_CONTAINER &&
                           instance.shape->kind != SHAPE_NUMBER;
        state_place root = root_at(reader, instance, has_members ? "" : "instance");
        each(context, &root);
    }
    for (size_t i = 0; desc->rules->has_globals && i < memory->map.sections.count; i++) {
        each_variable(reader, memory->map.sections.items[i].memory, each, context);
    }
}
