// Samples lines of C files by a seed, and writes one mutant for each as a patch.
//
//     mutant-sampler SEED COUNT FOLDER FILE...
#include "base/files.h"
#include "base/string_list.h"
#include "mutations.h"

#include <retick/math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The mutations of one line.
typedef struct line_group {
    const mutation *first;
    uint32_t count;
} line_group;

static void write_lines(FILE *patch, char sign, const char *text, const char *end) {
    while (text < end) {
        int length = (int)strcspn(text, "\n");
        fprintf(patch, "%c%.*s\n", sign, length, text);
        text += length + 1;
    }
}

static size_t count_line_ends(const char *text, const char *end) {
    size_t count = 0;
    for (; text < end; text++) {
        count += *text == '\n';
    }
    return count;
}

static void write_patch(FILE *patch, const mutation *chosen) {
    const char *start = chosen->start, *end = strchrnul(chosen->end, '\n');
    while (start > chosen->text && start[-1] != '\n') {
        start--;
    }
    size_t line = 1 + count_line_ends(chosen->text, start);
    fprintf(patch, "Fault: %s at %s:%zu\n\n--- a/%s\n+++ b/%s\n@@ -%zu,%zu +%zu @@\n", chosen->kind,
            chosen->path, chosen->line, chosen->path, chosen->path, line,
            1 + count_line_ends(start, end), line);
    write_lines(patch, '-', start, end);
    fprintf(patch, "+%.*s%s%.*s\n", (int)(chosen->start - start), start, chosen->replacement,
            (int)(end - chosen->end), chosen->end);
}

// Names the patch after its file and line, as in core-net-server-120.patch.
static bool save_patch(const char *folder, const mutation *chosen) {
    char *path = must_format("%s/%.*s-%zu.patch", folder, (int)strcspn(chosen->path, "."),
                             chosen->path, chosen->line);
    for (char *at = path + strlen(folder) + 1; (at = strchr(at, '/'));) {
        *at = '-';
    }
    FILE *patch = fopen(path, "we");
    if (patch) {
        write_patch(patch, chosen);
    }
    bool is_saved = patch && fclose(patch) == 0;
    if (!is_saved) {
        perror(path);
    }
    free(path);
    return is_saved;
}

static bool save_sample(const mutation_list *all, uint64_t seed, size_t count, const char *folder) {
    ARRAY_OF(line_group) lines = {0};
    for (const mutation *each = all->items; each < all->items + all->count; each++) {
        if (each == all->items || each->line != each[-1].line || each->path != each[-1].path) {
            ARRAY_PUSH(&lines)->first = each;
        }
        lines.items[lines.count - 1].count++;
    }
    printf("Sampling from %zu possible mutants on %zu lines\n", all->count, lines.count);
    rtk_random random = rtk_random_seeded(seed);
    bool is_saved = true;
    for (; count > 0 && lines.count > 0 && is_saved; count--) {
        line_group *line = &lines.items[rtk_random_below(&random, (uint32_t)lines.count)];
        is_saved = save_patch(folder, line->first + rtk_random_below(&random, line->count));
        *line = lines.items[--lines.count];
    }
    free(lines.items);
    return is_saved;
}

int main(int argc, char **argv) {
    if (argc < 5) {
        fputs("Usage: mutant-sampler SEED COUNT FOLDER FILE...\n", stderr);
        return 2;
    }
    mutation_list all = {0};
    string_list texts = {0};
    char *error = NULL;
    for (int i = 4; i < argc && !error; i++) {
        rtk_bytes file = {0};
        error = read_whole_file(argv[i], &file);
        *ARRAY_PUSH(&texts) = (char *)file.data;
        if (error) {
            fprintf(stderr, "%s\n", error);
        } else {
            list_mutations(argv[i], (const char *)file.data, &all);
        }
    }
    bool is_saved = !error && save_sample(&all, strtoull(argv[1], NULL, 10),
                                          strtoull(argv[2], NULL, 10), argv[3]);
    free(error);
    free(all.items);
    string_list_clear(&texts);
    return is_saved ? 0 : 2;
}
