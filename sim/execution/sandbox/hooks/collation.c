// Sorts text as a dictionary does, for the machines whose locale has a language.
//
// Case counts only between words that are otherwise equal, and punctuation comes before digits and
// letters. Characters beyond ASCII keep their order.
#include "sandbox/hooks/files.h"

#include <string.h>
#include <wchar.h>

enum {
    KEY_SEPARATOR = 1,
    KEY_LOWER_CASE,
    KEY_UPPER_CASE,
};

static bool is_upper_case(wchar_t character) {
    return character >= 'A' && character <= 'Z';
}

static wchar_t weight_of(wchar_t character) {
    static const char order[] = " _-,;:!?/.`^~'\"()[]{}@$*\\&#%+<=>|0123456789"
                                "abcdefghijklmnopqrstuvwxyz";
    if (character < ' ' || character > '~') {
        return character >= 0 && character < ' ' ? character + KEY_SEPARATOR : character;
    }
    int folded = is_upper_case(character) ? character - 'A' + 'a' : character;
    return (wchar_t)(' ' + KEY_SEPARATOR + (strchr(order, folded) - order));
}

// A key has the weight of each character, a separator, and then the case of each.
static wchar_t key_item(wchar_t character, size_t at, size_t length) {
    return at < length                ? weight_of(character)
           : at == length             ? KEY_SEPARATOR
           : at > 2 * length          ? 0
           : is_upper_case(character) ? KEY_UPPER_CASE
                                      : KEY_LOWER_CASE;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` are types
#define COLLATION(prefix, type, item)                                                              \
    static wchar_t prefix##_key(const type *text, size_t at, size_t length) {                      \
        return key_item((item)text[at % (length + 1)], at, length);                                \
    }                                                                                              \
    static int hook_##prefix##coll_l(const type *first, const type *second, locale_t locale) {     \
        if (!locale_has_dictionary_order(locale)) {                                                \
            return prefix##cmp(first, second);                                                     \
        }                                                                                          \
        size_t lengths[] = {prefix##len(first), prefix##len(second)};                              \
        for (size_t at = 0;; at++) {                                                               \
            wchar_t a = prefix##_key(first, at, lengths[0]);                                       \
            wchar_t b = prefix##_key(second, at, lengths[1]);                                      \
            if (a != b || a == 0) {                                                                \
                return (a > b) - (a < b);                                                          \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    static int hook_##prefix##coll(const type *first, const type *second) {                        \
        return hook_##prefix##coll_l(first, second, LC_GLOBAL_LOCALE);                             \
    }                                                                                              \
    static size_t hook_##prefix##xfrm_l(type *key, const type *text, size_t capacity,              \
                                        locale_t locale) {                                         \
        bool is_plain = !locale_has_dictionary_order(locale);                                      \
        size_t length = prefix##len(text), key_length = is_plain ? length : 2 * length + 1;        \
        for (size_t at = 0; at <= key_length && at < capacity; at++) {                             \
            key[at] = (type)(is_plain ? text[at] : prefix##_key(text, at, length));                \
        }                                                                                          \
        return key_length;                                                                         \
    }                                                                                              \
    static size_t hook_##prefix##xfrm(type *key, const type *text, size_t capacity) {              \
        return hook_##prefix##xfrm_l(key, text, capacity, LC_GLOBAL_LOCALE);                       \
    }
// NOLINTEND(bugprone-macro-parentheses)

COLLATION(str, char, unsigned char)
COLLATION(wcs, wchar_t, wchar_t)

static int hook_alphasort(const struct dirent **first, const struct dirent **second) {
    return hook_strcoll((*first)->d_name, (*second)->d_name);
}

const hook collation_hooks[] = {
    HOOK("strcoll", hook_strcoll),        HOOK("strcoll_l", hook_strcoll_l),
    HOOK("__strcoll_l", hook_strcoll_l),  HOOK("strxfrm", hook_strxfrm),
    HOOK("strxfrm_l", hook_strxfrm_l),    HOOK("__strxfrm_l", hook_strxfrm_l),
    HOOK("wcscoll", hook_wcscoll),        HOOK("wcscoll_l", hook_wcscoll_l),
    HOOK("__wcscoll_l", hook_wcscoll_l),  HOOK("wcsxfrm", hook_wcsxfrm),
    HOOK("wcsxfrm_l", hook_wcsxfrm_l),    HOOK("__wcsxfrm_l", hook_wcsxfrm_l),
    HOOK_64("alphasort", hook_alphasort), {0},
};
