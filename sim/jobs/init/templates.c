// Builds the templates into the program, and fills them in.
#include "init/templates.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NAME_BYTES = 48
};

typedef enum template_use {
    USE_ALWAYS,
    USE_IF_ABSENT,
    USE_FOR_ECS,
    USE_FOR_ADAPTER,
} template_use;

#define TEMPLATES(X)                                                                               \
    X(cmake, "CMakeLists.txt.in", "CMakeLists.txt", USE_ALWAYS)                                    \
    X(ecs_game, "ecs/game.c", "src/game.@SUFFIX@", USE_FOR_ECS)                                    \
    X(ecs_scenarios, "ecs/coin.lua", "scenarios/coin.lua", USE_FOR_ECS)                            \
    X(own_header, "adapter/game.h", "src/game.h", USE_FOR_ADAPTER)                                 \
    X(own_game, "adapter/game.c", "src/game.@SUFFIX@", USE_FOR_ADAPTER)                            \
    X(adapter, "adapter/adapter.c", "src/adapter.@SUFFIX@", USE_FOR_ADAPTER)                       \
    X(own_scenarios, "adapter/coin.lua", "scenarios/coin.lua", USE_FOR_ADAPTER)                    \
    X(workflow, "workflow.yml", ".github/workflows/netcode.yml", USE_ALWAYS)                       \
    X(readme, "README.md.in", "README.md", USE_IF_ABSENT)                                          \
    X(gitignore, "gitignore", ".gitignore", USE_IF_ABSENT)                                         \
    X(luarc, "luarc.json", ".luarc.json", USE_IF_ABSENT)

#define EMBED(name, file, path, use)                                                               \
    __asm__(".pushsection .rodata\n"                                                               \
            "init_template_" #name ":\n"                                                           \
            ".incbin \"" TEMPLATE_FOLDER "/" file "\"\n"                                           \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    __attribute__((visibility("hidden"))) extern const char init_template_##name[];
TEMPLATES(EMBED)

static const struct {
    const char *path, *text;
    template_use use;
} templates[] = {
#define ROW(name, file, path, use) {path, init_template_##name, use},
    TEMPLATES(ROW)
#undef ROW
};

char *project_name_from(const char *text) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    char *name = must_allocate(MAX_NAME_BYTES + 1, 1);
    size_t length = 0;
    for (bool follows_gap = false; *text && length + follows_gap < MAX_NAME_BYTES; text++) {
        bool is_plain = strchr(plain, *text) != NULL;
        if (is_plain && follows_gap) {
            name[length++] = '-';
        }
        if (is_plain) {
            name[length++] = *text;
        }
        follows_gap = !is_plain && length > 0;
    }
    return name;
}

static char *fill_in(const char *text, const project_desc *desc) {
    static const char *const sources[2][2] = {
        {"src/game.c", "src/game.cpp"},
        {"src/game.c src/adapter.c", "src/game.cpp src/adapter.cpp"},
    };
    const char *const blanks[][2] = {
        {"@NAME@", desc->name},
        {"@VERSION@", desc->retick_version},
        {"@SOURCES@", sources[desc->has_adapter][desc->is_cpp]},
        {"@SUFFIX@", desc->is_cpp ? "cpp" : "c"},
        {"@LANGUAGE@", desc->is_cpp ? "CXX" : "C"},
        {"@STANDARD@", desc->is_cpp ? "20" : "17"},
    };
    const size_t count = sizeof blanks / sizeof *blanks;
    char *filled = NULL;
    size_t size;
    FILE *out = must_have(open_memstream(&filled, &size));
    while (*text) {
        size_t i = 0;
        while (i < count && strncmp(text, blanks[i][0], strlen(blanks[i][0])) != 0) {
            i++;
        }
        if (i < count) {
            fputs(blanks[i][1], out);
            text += strlen(blanks[i][0]);
        } else {
            fputc(*text++, out);
        }
    }
    fclose(out);
    return must_have(filled);
}

project_files project_make_files(const project_desc *desc) {
    project_files files = {0};
    template_use left_out = desc->has_adapter ? USE_FOR_ECS : USE_FOR_ADAPTER;
    for (size_t i = 0; i < sizeof templates / sizeof *templates; i++) {
        if (templates[i].use != left_out) {
            *ARRAY_PUSH(&files) = (project_file){.path = fill_in(templates[i].path, desc),
                                                 .text = fill_in(templates[i].text, desc),
                                                 .is_optional = templates[i].use == USE_IF_ABSENT};
        }
    }
    return files;
}

void project_files_clear(project_files *files) {
    for (size_t i = 0; i < files->count; i++) {
        free(files->items[i].path);
        free(files->items[i].text);
    }
    free(files->items);
    *files = (project_files){0};
}
