// Tells findings apart by their wording and by the places in the source that they name.
#include "model/symptom.h"

#include "base/digest.h"
#include "model/likeness.h"

#include <string.h>

enum {
    // A crash in a helper, such as a game's own assert, is told apart by its callers.
    CRASH_FRAMES = 3
};

// Mixes in the first few of "(file.c:12)" and "(game.so+0x1f)", and returns how many there were.
static int add_places(uint64_t *digest, const char *text, int most) {
    int count = 0;
    for (; text && count < most && (text = strchr(text, '(')); text++) {
        size_t size = strcspn(text + 1, "()\n") + 1, name = size;
        while (strchr("0123456789abcdefx", text[name - 1])) {
            name--;
        }
        if (text[size] == ')' && name < size && strchr(":+", text[name - 1])) {
            *digest = digest_bytes(*digest, text, size);
            count++;
        }
    }
    return count;
}

uint64_t symptom_of(const finding *found) {
    uint64_t digest = digest_number(0, found->kind);
    // Findings with two ids must not be taken for one, or a known one would hide the other.
    if (found->location && !found->field) {
        digest = digest_text(digest, found->location);
    }
    if (found->kind == FINDING_CRASH && add_places(&digest, found->detail, CRASH_FRAMES)) {
        return digest;
    }
    return digest_number(
        digest, finding_likeness(finding_kind_name(found->kind), found->field, found->message));
}

uint64_t fault_of(const finding *found) {
    if (found->kind != FINDING_DESYNC || !found->cause) {
        return symptom_of(found);
    }
    uint64_t digest = digest_text(0, found->cause);
    bool has_place = strcmp(found->cause, "unknown") != 0 && add_places(&digest, found->detail, 1);
    return has_place ? digest : digest_number(digest, symptom_of(found));
}
