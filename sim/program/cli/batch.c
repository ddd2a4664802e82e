// Sorts a command line's options into those that change a run and those that don't.
#include "cli/batch.h"

#include "base/digest.h"
#include "base/shell.h"

#include <stdlib.h>
#include <string.h>

// These don't change what a run does: they select runs, limit the effort or say where results go.
// --game is here because each run stores its game separately.
static const char *const neutral_options[] = {
    "--filter", "--tag",  "--scenario", "--game",    "--seed", "--seeds", "--shard",
    "--jobs",   "-j",     "--timeout",  "--time",    "--runs", "--out",   "--junit",
    "--known",  "--pcap", "--target",   "--summary", NULL,
};
static const char *const neutral_flags[] = {"--json", "--record", "--add-known", "--", NULL};

static bool is_among(const char *word, const char *const *names) {
    size_t length = strcspn(word, "=");
    while (*names && !(strlen(*names) == length && strncmp(*names, word, length) == 0)) {
        names++;
    }
    return *names != NULL;
}

char *batch_variant(const arguments *given) {
    shell_command words = {0};
    size_t paths_passed = 0;
    for (int i = 2; i < given->argc; i++) {
        const char *word = given->argv[i];
        if (paths_passed < given->paths.count && given->paths.items[paths_passed] == word) {
            paths_passed++;
        } else if (is_among(word, neutral_options)) {
            i += !strchr(word, '=');
        } else if (!is_among(word, neutral_flags) && strncmp(word, "-j", 2) != 0) {
            shell_add(&words, "%s", word);
        }
    }
    return shell_finish(&words);
}

uint64_t batch_id(const arguments *given, const scenario_list *scenarios) {
    char *variant = batch_variant(given);
    uint64_t id = digest_text(digest_text(0, given->argv[1]), variant);
    free(variant);
    id = digest_number(digest_number(id, given->seed), given->seeds);
    // A search that may stop early is a different job from one that asks for the same number of
    // seeds.
    if (!given->chooses_seeds && given->seeds > 1) {
        id = digest_text(id, "search");
    }
    id = digest_text(id, given->game ? basename(given->game) : "");
    for (size_t i = 0; scenarios && i < scenarios->count; i++) {
        id = digest_text(id, scenarios->items[i].name);
    }
    for (size_t i = 0; !scenarios && i < given->paths.count; i++) {
        id = digest_text(id, basename(given->paths.items[i]));
    }
    return id;
}
