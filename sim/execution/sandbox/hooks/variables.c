// Gives each machine its own environment variables and user.
#include "sandbox/hooks/files.h"

#include <pwd.h>
#include <string.h>

enum {
    REGION_COUNT = 8
};

// The lowest bits of the settings seed choose one. Zones are spelled out as rules, so that they
// need no files.
static const struct {
    const char *language, *numbers, *zone;
} regions[REGION_COUNT] = {
    {"C.UTF-8", NULL, "UTC0"},
    {"de_DE.UTF-8", NULL, "CET-1CEST,M3.5.0,M10.5.0/3"},
    {"en_US.UTF-8", NULL, "PST8PDT,M3.2.0,M11.1.0"},
    {"en_GB.UTF-8", "es_ES.UTF-8", "GMT0BST,M3.5.0/1,M10.5.0"},
    {"ja_JP.UTF-8", NULL, "JST-9"},
    {"pt_BR.UTF-8", NULL, "BRT3"},
    {"en_IN.UTF-8", NULL, "IST-5:30"},
    {"en_NZ.UTF-8", NULL, "NZST-12NZDT,M9.5.0,M4.1.0/3"},
};

// The variables that differ between machines.
typedef enum varied_variable {
    VARIABLE_HOSTNAME,
    VARIABLE_USER,
    VARIABLE_LOGNAME,
    VARIABLE_LANG,
    VARIABLE_LC_NUMERIC,
    VARIABLE_TZ,
    VARIABLE_TMPDIR,
    VARIABLE_HOME,
} varied_variable;

static const char *const varied_names[] = {"HOSTNAME",
                                           "USER",
                                           "LOGNAME",
                                           "LANG",
                                           "LC_NUMERIC",
                                           "TZ",
                                           "TMPDIR",
                                           "HOME",
                                           "PWD",
                                           "XDG_CONFIG_HOME",
                                           "XDG_DATA_HOME",
                                           "XDG_CACHE_HOME",
                                           "XDG_STATE_HOME",
                                           "XDG_RUNTIME_DIR"};

enum {
    VARIED_COUNT = sizeof varied_names / sizeof *varied_names
};

typedef struct machine_variables {
    ARRAY_OF(char *) entries; // as `environ` has them, with NULL at the end
    bool is_set_by_game[VARIED_COUNT];
    struct passwd *user;
} machine_variables;

static char ***environ_of(const sandbox *box) {
    return &libc_globals_of(box)->environment;
}

static size_t varied_index(const char *name, size_t length) {
    size_t index = 0;
    while (index < VARIED_COUNT &&
           (strncmp(varied_names[index], name, length) != 0 || varied_names[index][length])) {
        index++;
    }
    return index;
}

static sandbox_aspect aspect_of(size_t index) {
    return index <= VARIABLE_LOGNAME      ? SANDBOX_ASPECT_USER
           : index <= VARIABLE_LC_NUMERIC ? SANDBOX_ASPECT_LOCALE
           : index == VARIABLE_TZ         ? SANDBOX_ASPECT_TIME_ZONE
                                          : SANDBOX_ASPECT_PATHS;
}

static const char *real_home(void) {
    const struct passwd *user = getenv("HOME") ? NULL : getpwuid(getuid());
    return getenv("HOME") ? getenv("HOME") : user ? user->pw_dir : "/";
}

// The caller frees it. NULL if the variable is unset.
static char *generate_value(sandbox *box, size_t index, uint64_t seed) {
    uint32_t number = seed ? (uint32_t)(seed >> 44) : box->environment.identity;
    const char *real = getenv(varied_names[index]);
    if (seed == 0 && index > VARIABLE_LOGNAME) {
        return must_copy(real);
    }
    switch (index) {
    case VARIABLE_HOSTNAME: return must_format("host%u", number);
    case VARIABLE_USER:
    case VARIABLE_LOGNAME: return must_format("user%u", number);
    case VARIABLE_LANG: return must_copy(regions[seed % REGION_COUNT].language);
    case VARIABLE_LC_NUMERIC: return must_copy(regions[seed % REGION_COUNT].numbers);
    case VARIABLE_TZ: return must_copy(regions[seed % REGION_COUNT].zone);
    case VARIABLE_TMPDIR: return files_show_path(box, seed, real ? real : P_tmpdir);
    case VARIABLE_HOME: return files_show_path(box, seed, real_home());
    default: return real ? files_show_path(box, seed, real) : NULL;
    }
}

// A game may keep what getenv returned, so an entry lasts as long as its machine.
static char *make_entry(sandbox *box, const char *name, const char *value) {
    size_t size = strlen(name) + strlen(value) + 2;
    char *entry = must_have(sandbox_alloc(box, size, 0));
    snprintf(entry, size, "%s=%s", name, value);
    return entry;
}

static char *generate_entry(sandbox *box, size_t index, uint64_t seed) {
    char *value = generate_value(box, index, seed);
    char *entry = value ? make_entry(box, varied_names[index], value) : NULL;
    free(value);
    return entry;
}

// Threads run one at a time, so an OpenMP thread that spun before it slept would only waste time.
// LLVM's library would also map the host's processors, which aren't the machine's.
static char openmp_settings[][32] = {"OMP_WAIT_POLICY=passive", "GOMP_SPINCOUNT=0",
                                     "KMP_BLOCKTIME=0", "KMP_AFFINITY=disabled"};

enum {
    OPENMP_SETTING_COUNT = sizeof openmp_settings / sizeof *openmp_settings
};

static bool is_openmp_setting(const char *entry) {
    bool is_one = false;
    for (size_t i = 0; i < OPENMP_SETTING_COUNT; i++) {
        is_one |= strncmp(entry, openmp_settings[i], strcspn(openmp_settings[i], "=") + 1) == 0;
    }
    return is_one;
}

static bool is_inherited(const sandbox *box, const char *entry) {
    bool is_locale = strncmp(entry, "LC_", 3) == 0 || strncmp(entry, "LANGUAGE=", 9) == 0;
    return varied_index(entry, strcspn(entry, "=")) == VARIED_COUNT && !is_openmp_setting(entry) &&
           !(is_locale && box->environment.settings_seed);
}

char **variables_of(sandbox *box) {
    if (box->variables) {
        return *environ_of(box);
    }
    int saved_errno = errno;
    machine_variables *self = box->variables = must_allocate(1, sizeof *self);
    for (size_t i = 0; i < VARIED_COUNT; i++) {
        char *entry = generate_entry(box, i, box->environment.settings_seed);
        if (entry) {
            *ARRAY_PUSH(&self->entries) = entry;
        }
    }
    for (size_t i = 0; i < OPENMP_SETTING_COUNT; i++) {
        *ARRAY_PUSH(&self->entries) = openmp_settings[i];
    }
    for (char **each = environ; each && *each; each++) {
        if (is_inherited(box, *each)) {
            *ARRAY_PUSH(&self->entries) = *each;
        }
    }
    *ARRAY_PUSH(&self->entries) = NULL;
    errno = saved_errno;
    return *environ_of(box) = self->entries.items;
}

void variables_start(sandbox *box) {
    libc_globals_of(box)->zone_names[0] = libc_globals_of(box)->zone_names[1] = "GMT";
    if (box->image->uses_environ) {
        variables_of(box);
    }
}

void variables_destroy(sandbox *box) {
    if (box->variables) {
        free(box->variables->entries.items);
        free(box->variables);
    }
}

static bool has_name(const char *entry, const char *name, size_t length) {
    return strncmp(entry, name, length) == 0 && entry[length] == '=';
}

char *variable_for_seed(sandbox *box, const char *name, uint64_t seed) {
    char **entries = variables_of(box);
    size_t length = strlen(name), index = varied_index(name, length);
    if (seed != box->environment.settings_seed && index < VARIED_COUNT &&
        !box->variables->is_set_by_game[index]) {
        char *entry = generate_entry(box, index, seed);
        return entry ? entry + length + 1 : NULL;
    }
    for (; entries && *entries; entries++) {
        if (has_name(*entries, name, length)) {
            return *entries + length + 1;
        }
    }
    return NULL;
}

static char *hook_getenv(const char *name) {
    if (strncmp(name, "GLIBCXX_", 8) == 0) {
        return NULL; // the C++ library's own settings
    }
    sandbox *box = calling_box();
    const void *caller = __builtin_return_address(0);
    size_t index = varied_index(name, strlen(name));
    uint64_t seed = box->environment.settings_seed;
    if (aspect_of(index) == SANDBOX_ASPECT_LOCALE && is_cxx_library(caller)) {
        seed = SEED_FOR(LOCALE, "std::locale", "");
    } else if (index < VARIED_COUNT) {
        seed = seed_for_use(aspect_of(index), "getenv", name, caller);
    }
    return variable_for_seed(box, name, seed);
}

// ---- Changes

// The game may have pointed `environ` at a list of its own, so the list is made anew from that.
static int replace_entry(const char *name, size_t length, char *entry) {
    sandbox *box = calling_box();
    char **old = variables_of(box);
    machine_variables *self = box->variables;
    if (old != self->entries.items) {
        self->entries.count = 0;
        for (; old && *old; old++) {
            *ARRAY_PUSH(&self->entries) = *old;
        }
        *ARRAY_PUSH(&self->entries) = NULL;
    }
    size_t kept = 0;
    for (char **each = self->entries.items; *each; each++) {
        if (!has_name(*each, name, length)) {
            self->entries.items[kept++] = *each;
        }
    }
    self->entries.count = kept;
    if (entry) {
        *ARRAY_PUSH(&self->entries) = entry;
    }
    *ARRAY_PUSH(&self->entries) = NULL;
    *environ_of(box) = self->entries.items;
    if (varied_index(name, length) < VARIED_COUNT) {
        self->is_set_by_game[varied_index(name, length)] = true;
    }
    return 0;
}

static bool is_valid_name(const char *name) {
    return name && *name && !strchr(name, '=');
}

static int hook_setenv(const char *name, const char *value, int overwrites) {
    if (!is_valid_name(name)) {
        return fail_with(EINVAL);
    }
    sandbox *box = calling_box();
    char *old = variable_for_seed(box, name, box->environment.settings_seed);
    if (old && !overwrites) {
        return 0;
    }
    bool is_same = old && strcmp(old, value) == 0;
    size_t length = strlen(name);
    return replace_entry(name, length, is_same ? old - length - 1 : make_entry(box, name, value));
}

static int hook_unsetenv(const char *name) {
    return is_valid_name(name) ? replace_entry(name, strlen(name), NULL) : fail_with(EINVAL);
}

static int hook_putenv(char *entry) {
    return replace_entry(entry, strcspn(entry, "="), strchr(entry, '=') ? entry : NULL);
}

static int hook_clearenv(void) {
    sandbox *box = calling_box();
    variables_of(box);
    *environ_of(box) = NULL;
    memset(box->variables->is_set_by_game, true, sizeof box->variables->is_set_by_game);
    return 0;
}

// ---- The user

// The game's changes to its variables don't change its user.
static int describe_user(uint64_t seed, struct passwd *user, char *buffer, size_t capacity) {
    static char empty[] = "", shell[] = "/bin/sh";
    char *name = generate_value(calling_box(), VARIABLE_USER, seed);
    char *home = files_show_path(calling_box(), seed, real_home());
    bool fits = strlen(name) + strlen(home) + 2 <= capacity;
    if (fits) {
        *user = (struct passwd){.pw_name = buffer,
                                .pw_passwd = empty,
                                .pw_uid = getuid(),
                                .pw_gid = getgid(),
                                .pw_gecos = buffer,
                                .pw_dir = stpcpy(buffer, name) + 1,
                                .pw_shell = shell};
        memcpy(user->pw_dir, home, strlen(home) + 1);
    }
    free(name);
    free(home);
    return fits ? 0 : ERANGE;
}

static struct passwd *own_user(uint64_t seed) {
    sandbox *box = calling_box();
    variables_of(box);
    size_t capacity = strlen(real_home()) + 64;
    struct passwd **user = &box->variables->user;
    *user = *user ? *user : must_have(sandbox_alloc(box, sizeof **user + capacity, 0));
    return describe_user(seed, *user, (char *)(*user + 1), capacity) == 0 ? *user : NULL;
}

static struct passwd *hook_getpwuid(uid_t id) {
    return id == getuid() ? own_user(SEED_FOR(PATHS, "getpwuid", NULL)) : getpwuid(id);
}

static int hook_getpwuid_r(uid_t id, struct passwd *user, char *buffer, size_t capacity,
                           struct passwd **result) {
    if (id != getuid()) {
        return getpwuid_r(id, user, buffer, capacity, result);
    }
    int error = describe_user(SEED_FOR(PATHS, "getpwuid_r", NULL), user, buffer, capacity);
    *result = error ? NULL : user;
    return error;
}

// Only the machine's user has a name like this.
static bool is_machines_user(const char *name) {
    return strncmp(name, "user", 4) == 0 && name[4] && !name[4 + strspn(name + 4, "0123456789")];
}

static struct passwd *hook_getpwnam(const char *name) {
    return is_machines_user(name) ? own_user(SEED_FOR(PATHS, "getpwnam", NULL)) : getpwnam(name);
}

static int hook_getpwnam_r(const char *name, struct passwd *user, char *buffer, size_t capacity,
                           struct passwd **result) {
    return is_machines_user(name) ? hook_getpwuid_r(getuid(), user, buffer, capacity, result)
                                  : getpwnam_r(name, user, buffer, capacity, result);
}

static char *hook_getlogin(void) {
    struct passwd *user = own_user(SEED_FOR(USER, "getlogin", NULL));
    return user ? user->pw_name : NULL;
}

static int hook_getlogin_r(char *name, size_t capacity) {
    char *own = generate_value(calling_box(), VARIABLE_USER, SEED_FOR(USER, "getlogin_r", NULL));
    bool fits = (size_t)snprintf(name, capacity, "%s", own) < capacity;
    free(own);
    return fits ? 0 : ERANGE;
}

const hook variable_hooks[] = {
    HOOK("getenv", hook_getenv),
    HOOK("secure_getenv", hook_getenv),
    HOOK("__secure_getenv", hook_getenv),
    HOOK("setenv", hook_setenv),
    HOOK("unsetenv", hook_unsetenv),
    HOOK("putenv", hook_putenv),
    HOOK("clearenv", hook_clearenv),
    HOOK("getpwuid", hook_getpwuid),
    HOOK("getpwuid_r", hook_getpwuid_r),
    HOOK("getpwnam", hook_getpwnam),
    HOOK("getpwnam_r", hook_getpwnam_r),
    HOOK("getlogin", hook_getlogin),
    HOOK("getlogin_r", hook_getlogin_r),
    HOOK("__getlogin_r_chk", hook_getlogin_r),
    {0},
};
