// Gives each machine its own locale, which doesn't depend on those that the computer has installed.
//
// A locale here is one that the C library can use, put together from the parts of its built-in
// one. The library sees the name "C" in it, so that it looks for no translations.
#include "sandbox/hooks/files.h"

#include <langinfo.h>
#include <string.h>

enum {
    CATEGORY_COUNT = LC_IDENTIFICATION + 1,
    NAME_BYTES = 32,
    NUMERIC_WORDS = 32, // more than the C library's record of LC_NUMERIC has
};

typedef struct game_locale {
    struct __locale_struct parts;
    char names[CATEGORY_COUNT][NAME_BYTES];
} game_locale;

typedef struct machine_locale {
    game_locale global;
    char description[CATEGORY_COUNT * 2 * NAME_BYTES]; // what setlocale returns
} machine_locale;

static const char *const category_names[CATEGORY_COUNT] = {[LC_CTYPE] = "LC_CTYPE",
                                                           [LC_NUMERIC] = "LC_NUMERIC",
                                                           [LC_TIME] = "LC_TIME",
                                                           [LC_COLLATE] = "LC_COLLATE",
                                                           [LC_MONETARY] = "LC_MONETARY",
                                                           [LC_MESSAGES] = "LC_MESSAGES",
                                                           [LC_PAPER] = "LC_PAPER",
                                                           [LC_NAME] = "LC_NAME",
                                                           [LC_ADDRESS] = "LC_ADDRESS",
                                                           [LC_TELEPHONE] = "LC_TELEPHONE",
                                                           [LC_MEASUREMENT] = "LC_MEASUREMENT",
                                                           [LC_IDENTIFICATION] =
                                                               "LC_IDENTIFICATION"};

// ---- Parts

static locale_t built_in_locale(void) {
    static locale_t built_in;
    return built_in = built_in ? built_in : must_have(newlocale(LC_ALL_MASK, "C", NULL));
}

static struct __locale_data *character_part(bool is_utf8) {
    static locale_t utf8; // part of glibc since 2.35
    if (is_utf8 && !utf8) {
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    }
    return (is_utf8 && utf8 ? utf8 : built_in_locale())->__locales[LC_CTYPE];
}

// The library's record has a header, whose size varies with its version, and then one word for
// each item of nl_langinfo. A copy with other separators is all that printf and strtod need.
static struct __locale_data *numeric_part(bool has_comma) {
    static uintptr_t copies[2][NUMERIC_WORDS];
    const uintptr_t *plain = (const void *)built_in_locale()->__locales[LC_NUMERIC];
    uintptr_t point = (uintptr_t)nl_langinfo_l(DECIMAL_POINT, built_in_locale());
    size_t item_count = _NL_ITEM_INDEX(_NL_NUM_LC_NUMERIC), first = 0;
    while (plain[first] != point) {
        if (++first + item_count > NUMERIC_WORDS) {
            return built_in_locale()->__locales[LC_NUMERIC];
        }
    }
    uintptr_t *items = memcpy(copies[has_comma], plain, (first + item_count) * sizeof *plain);
    const char *decimal = has_comma ? "," : ".", *thousands = has_comma ? "." : ",";
    items[first + _NL_ITEM_INDEX(DECIMAL_POINT)] = (uintptr_t)decimal;
    items[first + _NL_ITEM_INDEX(THOUSANDS_SEP)] = (uintptr_t)thousands;
    items[first + _NL_ITEM_INDEX(GROUPING)] = (uintptr_t) "\3\3";
    items[first + _NL_ITEM_INDEX(_NL_NUMERIC_DECIMAL_POINT_WC)] = (uintptr_t)*decimal;
    items[first + _NL_ITEM_INDEX(_NL_NUMERIC_THOUSANDS_SEP_WC)] = (uintptr_t)*thousands;
    return (void *)items;
}

static bool has_language(const char *name) {
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz");
    return (length == 2 || length == 3) && name[length] == '_';
}

static bool uses_decimal_comma(const char *name) {
    char language[8];
    snprintf(language, sizeof language, " %.*s ", name[2] == '_' ? 2 : 3, name);
    return strstr(
        " bg ca cs da de el es et fi fr hr hu id it lt lv nb nl nn pl pt ro ru sk sl sr sv"
        " tr uk vi ",
        language);
}

static bool set_category(game_locale *locale, int category, const char *name, size_t length) {
    char own[NAME_BYTES] = "C";
    if (length >= NAME_BYTES) {
        return false;
    }
    if (length != strlen("POSIX") || strncmp(name, "POSIX", length) != 0) {
        *(char *)mempcpy(own, name, length) = '\0';
    }
    bool is_utf8 = strcasestr(own, ".utf");
    if (!has_language(own) && !(*own == 'C' && (!own[1] || (own[1] == '.' && is_utf8)))) {
        return false;
    }
    memcpy(locale->names[category], own, sizeof own);
    if (category == LC_CTYPE) {
        locale->parts.__locales[category] = character_part(is_utf8);
    } else if (category == LC_NUMERIC) {
        locale->parts.__locales[category] = has_language(own)
                                                ? numeric_part(uses_decimal_comma(own))
                                                : built_in_locale()->__locales[category];
    }
    return true;
}

static const char *users_choice(int category, uint64_t seed) {
    const char *variables[] = {"LC_ALL", category_names[category], "LANG"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *name = variable_for_seed(calling_box(), variables[i], seed);
        if (name && *name) {
            return name;
        }
    }
    return "C";
}

// The name may be empty for the user's choice, or a list such as "LC_CTYPE=C;LC_NUMERIC=de_DE".
static bool set_categories(game_locale *locale, int mask, const char *name, uint64_t seed) {
    for (int category = 0; category < CATEGORY_COUNT; category++) {
        if (!category_names[category] || !(mask & 1 << category)) {
            continue;
        }
        const char *own = *name ? name : users_choice(category, seed);
        const char *listed = strstr(own, category_names[category]);
        listed = listed ? strchr(listed, '=') : NULL;
        own = listed ? listed + 1 : own;
        if (!set_category(locale, category, own, strcspn(own, ";"))) {
            errno = ENOENT;
            return false;
        }
    }
    return true;
}

// ---- The machine's locale

static bool is_game_locale(locale_t locale) {
    return sandbox_is_machine_address((uintptr_t)locale);
}

static game_locale copy_of(locale_t locale) {
    const machine_locale *own = calling_box()->own_locale;
    if (locale == LC_GLOBAL_LOCALE ? own != NULL : is_game_locale(locale)) {
        return locale == LC_GLOBAL_LOCALE ? own->global : *(const game_locale *)locale;
    }
    game_locale plain = {.parts = *built_in_locale()};
    for (int category = 0; category < CATEGORY_COUNT; category++) {
        plain.names[category][0] = 'C';
    }
    return plain;
}

static locale_t keep(game_locale locale) {
    game_locale *kept = sandbox_alloc(calling_box(), sizeof *kept, 0);
    return kept ? memcpy(kept, &locale, sizeof locale) : NULL;
}

bool locale_has_dictionary_order(locale_t locale) {
    locale = locale == LC_GLOBAL_LOCALE ? machine_locale_in_use(calling_box()) : locale;
    return is_game_locale(locale) && has_language(((const game_locale *)locale)->names[LC_COLLATE]);
}

static locale_t hook_uselocale(locale_t wanted) {
    sandbox *box = calling_box();
    locale_t previous = box->thread_locale;
    if (wanted) {
        machine_set_thread_locale(box, wanted == LC_GLOBAL_LOCALE ? NULL : wanted);
    }
    return previous ? previous : LC_GLOBAL_LOCALE;
}

static char *describe(machine_locale *own, int category) {
    game_locale *locale = &own->global;
    if (category != LC_ALL) {
        return locale->names[category];
    }
    bool is_uniform = true;
    size_t used = 0;
    for (int each = 0; each < CATEGORY_COUNT; each++) {
        if (category_names[each]) {
            is_uniform &= strcmp(locale->names[each], locale->names[0]) == 0;
            used +=
                (size_t)snprintf(own->description + used, sizeof own->description - used, "%s%s=%s",
                                 each ? ";" : "", category_names[each], locale->names[each]);
        }
    }
    return is_uniform ? memcpy(own->description, locale->names[0], NAME_BYTES) : own->description;
}

static char *hook_setlocale(int category, const char *name) {
    static char plain_name[] = "C";
    sandbox *box = calling_box();
    if (category < 0 || category >= CATEGORY_COUNT) {
        errno = EINVAL;
        return NULL;
    }
    if (!box->own_locale && (!name || strcmp(name, plain_name) == 0)) {
        return plain_name;
    }
    if (name) {
        game_locale changed = copy_of(LC_GLOBAL_LOCALE);
        uint64_t seed = *name ? 0 : SEED_FOR(LOCALE, "setlocale", NULL);
        if (!set_categories(&changed, category == LC_ALL ? LC_ALL_MASK : 1 << category, name,
                            seed)) {
            return NULL;
        }
        if (!box->own_locale) {
            box->own_locale = must_have(sandbox_alloc(box, sizeof *box->own_locale, 0));
        }
        box->own_locale->global = changed;
        box->global_locale = &box->own_locale->global.parts;
        machine_use_locale(machine_locale_in_use(box));
    }
    return describe(box->own_locale, category);
}

static void hook_freelocale(locale_t locale) {
    if (is_game_locale(locale)) {
        sandbox_free(calling_box(), locale);
    }
}

static locale_t hook_newlocale(int mask, const char *name, locale_t base) {
    if (!name) {
        errno = EINVAL;
        return NULL;
    }
    if (strcmp(name, "C") == 0 && !is_game_locale(base)) {
        return built_in_locale();
    }
    bool is_cxx = is_cxx_library(__builtin_return_address(0));
    uint64_t seed =
        *name ? 0 : SEED_FOR(LOCALE, is_cxx ? "std::locale" : "newlocale", is_cxx ? "" : NULL);
    game_locale made = copy_of(base);
    if (!set_categories(&made, mask == 1 << LC_ALL ? LC_ALL_MASK : mask, name, seed)) {
        return NULL;
    }
    hook_freelocale(base);
    return keep(made);
}

static locale_t hook_duplocale(locale_t locale) {
    return locale == built_in_locale() ? locale : keep(copy_of(locale));
}

const hook locale_hooks[] = {
    HOOK("setlocale", hook_setlocale),     HOOK("newlocale", hook_newlocale),
    HOOK("__newlocale", hook_newlocale),   HOOK("duplocale", hook_duplocale),
    HOOK("__duplocale", hook_duplocale),   HOOK("freelocale", hook_freelocale),
    HOOK("__freelocale", hook_freelocale), HOOK("uselocale", hook_uselocale),
    HOOK("__uselocale", hook_uselocale),   {0},
};
