// Converts times in the calling machine's time zone.
#include "sandbox/hooks/files.h"

#include <time.h>

// The C library takes its zone from the process's variables, so they are replaced for one call.
// The harness itself uses no local time.
typedef struct zone_switch {
    char **real_variables;
    char *variables[2];
} zone_switch;

static void enter_zone(zone_switch *self, uint64_t seed) {
    const char *zone = variable_for_seed(calling_box(), "TZ", seed);
    *self = (zone_switch){environ, {zone ? must_format("TZ=%s", zone) : NULL}};
    environ = self->variables;
    tzset();
}

static void leave_zone(zone_switch *self) {
    libc_globals *globals = libc_globals_of(calling_box());
    globals->zone_names[0] = tzname[0];
    globals->zone_names[1] = tzname[1];
    globals->zone_offset_s = timezone;
    globals->has_daylight_saving = daylight;
    environ = self->real_variables;
    free(self->variables[0]);
    finish_hook(0);
}

static void hook_tzset(void) {
    zone_switch zone;
    enter_zone(&zone, SEED_FOR(TIME_ZONE, "tzset", NULL));
    leave_zone(&zone);
}

static struct tm *to_local(time_t time, struct tm *local, uint64_t seed) {
    zone_switch zone;
    enter_zone(&zone, seed);
    local = localtime_r(&time, local);
    leave_zone(&zone);
    return local;
}

static struct tm *hook_localtime_r(const time_t *time, struct tm *local) {
    return to_local(*time, local, SEED_FOR(TIME_ZONE, "localtime_r", NULL));
}

static struct tm *hook_localtime(const time_t *time) {
    return to_local(*time, &libc_globals_of(calling_box())->time,
                    SEED_FOR(TIME_ZONE, "localtime", NULL));
}

// It shares its result with localtime.
static struct tm *hook_gmtime(const time_t *time) {
    return gmtime_r(time, &libc_globals_of(calling_box())->time);
}

static char *hook_ctime_r(const time_t *time, char *text) {
    struct tm local;
    return to_local(*time, &local, SEED_FOR(TIME_ZONE, "ctime_r", NULL)) ? asctime_r(&local, text)
                                                                         : NULL;
}

static char *hook_ctime(const time_t *time) {
    libc_globals *globals = libc_globals_of(calling_box());
    return to_local(*time, &globals->time, SEED_FOR(TIME_ZONE, "ctime", NULL))
               ? asctime_r(&globals->time, globals->time_text)
               : NULL;
}

static time_t hook_mktime(struct tm *local) {
    struct tm copy = *local; // a bad pointer must fault before the variables are replaced
    zone_switch zone;
    enter_zone(&zone, SEED_FOR(TIME_ZONE, "mktime", NULL));
    // The library starts from its previous result, which decides an hour that occurs twice.
    mktime(&(struct tm){.tm_year = 100, .tm_mday = 1});
    time_t time = mktime(&copy);
    leave_zone(&zone);
    *local = copy;
    return time;
}

const hook time_zone_hooks[] = {
    HOOK("tzset", hook_tzset),
    HOOK("localtime", hook_localtime),
    HOOK("localtime_r", hook_localtime_r),
    HOOK("gmtime", hook_gmtime),
    HOOK("ctime", hook_ctime),
    HOOK("ctime_r", hook_ctime_r),
    HOOK("mktime", hook_mktime),
    HOOK("timelocal", hook_mktime),
    {0},
};
