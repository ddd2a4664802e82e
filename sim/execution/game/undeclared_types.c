// Searches the machine code that a game's declared functions can reach for type descriptors. Code
// that nothing declared leads to doesn't count, so a header can define types for other games.
#include "game/undeclared_types.h"

#include "base/digest.h"
#include "base/memory.h"
#include "base/word_map.h"
#include "sandbox/modules.h"
#include "sandbox/references.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct type_use {
    const rtk_type *type;
    const void *from;
    const char *code; // the declared function that leads to it
} type_use;

typedef struct type_search {
    const sandbox *box;
    const rtk_game *game;
    // Whether a type that the search has come to is one to list.
    bool (*is_suspect)(const rtk_game *game, const rtk_type *type);
    const char *code;
    ARRAY_OF(type_use) suspects;
} type_search;

// The size that rtk_type had in the first release.
#define SMALLEST_TYPE_BYTES offsetof(rtk_type, mark_members)

// Recognized by its contents, because a game may have no symbols.
static bool is_type(void *context, const void *address) {
    (void)context;
    if ((uintptr_t)address % _Alignof(rtk_type) != 0) {
        return false;
    }
    rtk_type type = {0};
    sandbox_copy_memory(&type, address, SMALLEST_TYPE_BYTES);
    return type.struct_size >= SMALLEST_TYPE_BYTES && type.struct_size <= sizeof type &&
           type.struct_size % _Alignof(rtk_type) == 0 && type.role >= RTK_ROLE_STRUCT &&
           type.role <= RTK_ROLE_LOCAL_EVENT && __builtin_popcount(type.alignment) == 1 &&
           type.size % type.alignment == 0 && !type.size == !type.fields &&
           sandbox_owner_of((uintptr_t)type.name).region == SANDBOX_REGION_IMAGE;
}

static void note_use(void *context, const sandbox_reference *reference) {
    type_search *self = context;
    const rtk_type *type = reference->address;
    if (reference->passed_to != (uintptr_t)rtk_set_defaults && self->is_suspect(self->game, type)) {
        *ARRAY_PUSH(&self->suspects) = (type_use){type, reference->from, self->code};
    }
}

static sandbox_references *begin_search(type_search *self, bool follows_data,
                                        bool follows_function_pointers) {
    return sandbox_references_open(
        self->box, &(sandbox_reference_search){follows_data, follows_function_pointers,
                                               SMALLEST_TYPE_BYTES, is_type, note_use, self});
}

static bool is_unknown(const rtk_game *game, const rtk_type *type) {
    return type->role != RTK_ROLE_STRUCT && !rtk_game_find_type(game, type->name);
}

static bool is_only_local(const rtk_game *game, const rtk_type *type) {
    const rtk_type_info *info = rtk_game_find_type(game, type->name);
    return info && type->role == RTK_ROLE_COMPONENT && !info->in_match;
}

static void find_unknown_types(type_search *self) {
    self->is_suspect = is_unknown;
    sandbox_references *references = begin_search(self, true, true);
    const rtk_declaration *code;
    for (uint32_t i = 0; (code = rtk_game_declaration(self->game, i)); i++) {
        self->code = code->name;
        sandbox_references_follow(references, (uintptr_t)code->function);
        sandbox_references_follow(references, (uintptr_t)code->user);
    }
    self->code = "the sampler";
    sandbox_references_follow(references, (uintptr_t)rtk_game_get_info(self->game)->sampler);
    sandbox_references_close(references);
}

// Only calls count here, because match code and local code may well share a table.
static void find_local_types_in_match_code(type_search *self) {
    self->is_suspect = is_only_local;
    sandbox_references *references = begin_search(self, false, false);
    const rtk_declaration *code;
    for (uint32_t i = 0; (code = rtk_game_declaration(self->game, i)); i++) {
        self->code = code->name;
        sandbox_references_follow(references, code->local ? 0 : (uintptr_t)code->function);
    }
    sandbox_references_close(references);
}

// The game declares such a type under other options, and presumably uses it only under those.
static void excuse_optional_types(type_search *self, sandbox_any_function declare) {
    type_search optional = {self->box, self->game, .is_suspect = is_unknown};
    sandbox_references *references = begin_search(&optional, true, false);
    sandbox_references_follow(references, (uintptr_t)declare);
    sandbox_references_close(references);
    size_t kept = 0;
    for (size_t i = 0; i < self->suspects.count; i++) {
        bool is_optional = false;
        for (size_t j = 0; j < optional.suspects.count; j++) {
            is_optional |=
                !strcmp(optional.suspects.items[j].type->name, self->suspects.items[i].type->name);
        }
        self->suspects.items[kept] = self->suspects.items[i];
        kept += !is_optional;
    }
    self->suspects.count = kept;
    free(optional.suspects.items);
}

static char *advise(const rtk_game *game, const rtk_type *type) {
    const char *name = type->name;
    if (is_only_local(game, type)) {
        return must_format("only local entities have it (rule declared-types). For the match to "
                           "have it too, add rtk_add_type(game, RTK_TYPE(%s)) to retick_game",
                           name);
    }
    const char *problem = "no declaration names it (rule declared-types)";
    if (type->role == RTK_ROLE_INPUT) {
        return must_format("%s. Give RTK_GAME .input = RTK_TYPE(%s)", problem, name);
    }
    if (type->role == RTK_ROLE_SINGLETON || type->role == RTK_ROLE_LOCAL_FIELDS) {
        return must_format("%s. Add RTK_READ(%s) or RTK_WRITE(%s) to that function's terms",
                           problem, name, name);
    }
    return must_format("%s. Add rtk_add_type(game, RTK_TYPE(%s)) to retick_game%s", problem, name,
                       type->role == RTK_ROLE_COMPONENT
                           ? ", or rtk_add_local_type if only local entities have it"
                       : type->role == RTK_ROLE_COMMAND ? ", or handle it with RTK_ON"
                                                        : "");
}

static char *describe(const rtk_game *game, const type_use *use) {
    char place[256] = "";
    source_frame frame;
    if (use->from && sandbox_locate(use->from, &frame) && frame.line) {
        const char *slash = strrchr(frame.file, '/');
        snprintf(place, sizeof place, " (%.200s:%d)", slash ? slash + 1 : frame.file,
                 (int)frame.line);
    }
    char *advice = advise(game, use->type);
    char *text =
        must_format("%s uses the type %s%s, but %s", use->code, use->type->name, place, advice);
    free(advice);
    return text;
}

// Differs for another build of the game, or for other declarations.
static uint64_t key_of(const sandbox_image *image, const rtk_game *game) {
    struct stat file = {0};
    stat(sandbox_image_file(image, 0), &file);
    const uint64_t parts[] = {file.st_dev, file.st_ino, (uint64_t)file.st_mtim.tv_sec,
                              (uint64_t)file.st_mtim.tv_nsec, rtk_game_get_info(game)->schema};
    uint64_t key = digest_bytes(0, parts, sizeof parts);
    const rtk_declaration *code;
    for (uint32_t i = 0; (code = rtk_game_declaration(game, i)); i++) {
        key = digest_text(key, code->name);
    }
    const rtk_type_info *info;
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        key = digest_text(key, info->type->name);
    }
    return key;
}

char *undeclared_types_check(const sandbox_image *image, const sandbox *box, const rtk_game *game,
                             sandbox_any_function declare) {
    // Each run builds many copies of its game.
    static word_map passed;
    uint64_t key = key_of(image, game);
    if (word_map_get(&passed, key)) {
        return NULL;
    }
    type_search self = {.box = box, .game = game};
    find_unknown_types(&self);
    if (self.suspects.count) {
        excuse_optional_types(&self, declare);
    }
    if (!self.suspects.count) {
        find_local_types_in_match_code(&self);
    }
    char *problem = self.suspects.count ? describe(game, self.suspects.items) : NULL;
    free(self.suspects.items);
    if (!problem) {
        word_map_set(&passed, key, 1);
    }
    return problem;
}
