// Hashes the parts of a finding that identify a failure, for signatures and for stable ids.
#include "model/failure_signature.h"

#include "base/digest.h"
#include "model/id_words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    // Crashes in one helper function, such as a game's own assert, differ only in their callers.
    CRASH_FRAMES = 3
};

// ---- Hashing text without its values

#define WORD_BREAKS " \"'[](),:;"

// Says whether a word is a value, an index, an address or a path, and so no part of an id.
typedef bool value_test(const char *word);

static bool has_digit_or_slash(const char *word) {
    return strpbrk(word, "0123456789/") != NULL;
}

static bool is_number_or_path(const char *word) {
    return isdigit((unsigned char)word[strspn(word, "+-.#")]) || strchr(word, '/');
}

static bool is_never_value(const char *word) {
    (void)word;
    return false;
}

static uint64_t add_words(uint64_t hash, const char *text, const char *machine,
                          value_test *is_value) {
    char *copy = must_copy(text ? text : "");
    char *rest = copy;
    for (const char *word; (word = strsep(&rest, WORD_BREAKS));) {
        if (*word && !is_value(word) && !(machine && strcmp(word, machine) == 0)) {
            hash = digest_string(hash, word);
        }
    }
    free(copy);
    return hash;
}

// Adds "ships[2].x" as "ships[].x".
static uint64_t add_field(uint64_t hash, const char *field) {
    char *copy = must_copy(field);
    char *end = copy;
    for (const char *at = field; *at; at++) {
        if (!(isdigit((unsigned char)*at) && end > copy && end[-1] == '[')) {
            *end++ = *at;
        }
    }
    *end = '\0';
    hash = digest_string(hash, copy);
    free(copy);
    return hash;
}

// ---- Stable ids

// Takes the next line off `*lines`, or all of them for the last placeholder that needs any.
static const char *take_line(char **lines, const char *words_left) {
    bool is_last = !words_left || !strchr(words_left, '{');
    const char *line = is_last ? *lines : strsep(lines, "\n");
    return line ? line : "";
}

// Hashes the words of id_words.h with their placeholders filled in.
static uint64_t add_filled_words(uint64_t hash, const char *words, const finding *found) {
    char *copy = must_copy(words), *subject = must_copy(found->subject);
    char *rest = copy, *lines = subject;
    for (const char *word; (word = strsep(&rest, " "));) {
        value_test *is_value = has_digit_or_slash;
        if (strcmp(word, "{machine}") == 0) {
            word = found->machine;
        } else if (strcmp(word, "{in}") == 0) {
            hash = add_words(hash, found->location ? "in" : NULL, found->machine, is_value);
            word = found->location;
            is_value = is_never_value;
        } else if (strcmp(word, "{name}") == 0) {
            word = take_line(&lines, rest);
            is_value = is_never_value;
        } else if (strcmp(word, "{text}") == 0) {
            word = take_line(&lines, rest);
        } else if (strcmp(word, "{entity}") == 0) {
            word = *take_line(&lines, rest) ? "entity spawned at tick" : "the match";
        }
        hash = add_words(hash, word, found->machine, is_value);
    }
    free(copy);
    free(subject);
    return hash;
}

uint64_t finding_stable_id(const char *scenario, const finding *found) {
    uint64_t hash = digest_string(digest_string(0, scenario), finding_kind_name(found->kind));
    if (found->field) {
        // Which check is first to see a field differ depends on the seed.
        return add_field(digest_string(hash, found->kind == FINDING_DESYNC ? NULL : found->check),
                         found->field);
    }
    if (!found->code) {
        // The message is all that distinguishes such a finding from others.
        return add_words(digest_string(hash, found->check), found->message, found->machine,
                         has_digit_or_slash);
    }
    const char *words = id_words_for(found->code);
    if (words) {
        return add_filled_words(digest_string(hash, found->check), words, found);
    }
    hash = digest_string(digest_string(hash, found->code), found->location);
    return add_words(hash, found->subject, found->machine, is_number_or_path);
}

// ---- Signatures

// Their subjects are frozen into ids, though they name machines.
static bool subject_names_machines(const char *code) {
    static const char *const codes[] = {
        "worlds-differ",          "worlds-differ-on-host", "events-differ",       "two-successors",
        "audience-values-differ", "command-out-of-order",  "confirmed-ticks-lost"};
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++) {
        if (strcmp(codes[i], code) == 0) {
            return true;
        }
    }
    return false;
}

static uint64_t add_unquoted_words(uint64_t hash, const char *text) {
    char *unquoted = must_copy(text ? text : ""), *end = unquoted;
    bool is_quoted = false;
    for (const char *at = unquoted; *at; at++) {
        is_quoted ^= *at == '"';
        if (!is_quoted) {
            *end++ = *at;
        }
    }
    *end = '\0';
    hash = add_words(hash, unquoted, NULL, has_digit_or_slash);
    free(unquoted);
    return hash;
}

// Adds the first few of "(file.c:12)" and "(game.so+0x1f)" in the text, and returns their number.
static int add_source_lines(uint64_t *hash, const char *text, int most) {
    int count = 0;
    for (; text && count < most && (text = strchr(text, '(')); text++) {
        size_t size = strcspn(text + 1, "()\n") + 1, name = size;
        while (strchr("0123456789abcdefx", text[name - 1])) {
            name--;
        }
        if (text[size] == ')' && name < size && strchr(":+", text[name - 1])) {
            *hash = digest_bytes(*hash, text, size);
            count++;
        }
    }
    return count;
}

// Chance decides which check is first to see a desync, a crash or a hang.
static bool is_specific_to_check(const finding *found) {
    return found->kind == FINDING_INVARIANT || found->kind == FINDING_EXPECTATION;
}

static bool has_known_cause(const finding *found) {
    return found->cause && strcmp(found->cause, "unknown") != 0;
}

static uint64_t add_error(uint64_t hash, const finding *found) {
    if (found->field) {
        return add_field(hash, found->field);
    }
    if (!found->code) {
        return add_unquoted_words(hash, found->message);
    }
    // A location's first line is the system, and the rest are functions from the stack.
    const char *location = found->location ? found->location : "";
    hash = digest_bytes(digest_string(hash, found->code), location, strcspn(location, "\n"));
    return subject_names_machines(found->code) ? hash : add_unquoted_words(hash, found->subject);
}

static uint64_t add_location(uint64_t hash, const finding *found) {
    // Findings with different ids must differ here too, or a known one would hide the other.
    hash = digest_string(hash, found->field ? NULL : found->location);
    bool has_lines =
        found->kind == FINDING_CRASH && add_source_lines(&hash, found->detail, CRASH_FRAMES);
    return has_lines ? hash : add_error(hash, found);
}

static uint64_t add_root_cause(uint64_t hash, const finding *found) {
    if (found->kind != FINDING_DESYNC || !found->cause) {
        return add_location(hash, found);
    }
    hash = digest_string(hash, found->cause);
    bool has_line = has_known_cause(found) && add_source_lines(&hash, found->detail, 1);
    return has_line ? hash : add_location(hash, found);
}

uint64_t failure_signature(const finding *found, failure_level level) {
    uint64_t hash = digest_number(0, found->kind);
    switch (level) {
    case SAME_KIND: return digest_string(hash, is_specific_to_check(found) ? found->check : NULL);
    case SAME_ERROR: return add_error(hash, found);
    case SAME_LOCATION: return add_location(hash, found);
    case SAME_ROOT_CAUSE: return add_root_cause(hash, found);
    }
    return hash;
}

// A finding in a trace from Retick 1.0 has no code, and its message may since have been reworded.
static uint64_t signature_without_code(const finding *found) {
    return is_specific_to_check(found)
               ? finding_stable_id(NULL, found)
               : digest_string(failure_signature(found, SAME_KIND), found->system);
}

bool same_failure(const finding *a, const finding *b, failure_level level) {
    if (level != SAME_KIND && !a->field && !b->field && !a->code != !b->code) {
        return signature_without_code(a) == signature_without_code(b);
    }
    return failure_signature(a, level) == failure_signature(b, level);
}

const finding *find_same_error(const outcome *result, const finding *original) {
    for (size_t i = 0; i < result->findings.count; i++) {
        if (same_failure(&result->findings.items[i], original, SAME_ERROR)) {
            return &result->findings.items[i];
        }
    }
    return NULL;
}

bool reproduces_failure(const outcome *result, const finding *original) {
    const finding *found = find_same_error(result, original);
    return found && (!has_known_cause(original) ||
                     (found->cause && strcmp(found->cause, original->cause) == 0));
}
