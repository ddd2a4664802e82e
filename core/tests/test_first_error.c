// Keeping the first error, and the names that messages use.
#include "rig/rig.h"
#include "world/type.h"

#include <string.h>

TestSuite(first_error, .fini = close_rig);

static void say_message(void *context, const char *message) {
    say("%s%s", (const char *)context, message);
}

Test(first_error, is_kept_and_reported_at_once_with_its_subject_until_it_is_cleared) {
    rt_errors errors = {.subject = "steer", .notify = say_message, .context = ">"};
    cr_expect_eq(rt_fail(&errors, RTK_MISUSE, "number %d", 1), RTK_MISUSE);
    cr_expect_eq(rt_fail(&errors, RTK_LIMIT, "number %d", 2), RTK_LIMIT);
    cr_expect(errors.status == RTK_MISUSE && strcmp(errors.message, "steer: number 1") == 0);
    rt_errors_clear(&errors);
    cr_expect(errors.status == RTK_OK && errors.message[0] == '\0');
    errors.subject = NULL;
    rt_fail(&errors, RTK_LIMIT, "number %d", 3);
    expect_said(">steer: number 1 >number 3");

    char subject[600] = "";
    memset(subject, 's', sizeof subject - 1);
    errors = (rt_errors){.subject = subject};
    rt_fail(&errors, RTK_LIMIT, "%s", subject);
    cr_expect(strcspn(errors.message, ":") == 100 &&
              strlen(errors.message) == sizeof errors.message - 1);
}

Test(first_error, each_status_and_role_has_a_name) {
    for (int status = RTK_OK; status <= RTK_NO_MEMORY + 1; status++) {
        say("%s,", rtk_status_name((rtk_status)status));
    }
    expect_said("ok, not found, refused, misuse, bad data, past a limit, out of memory, "
                "unknown status,");
    for (int role = 0; role <= RTK_ROLE_LOCAL_EVENT; role++) {
        say("%s,", rt_role_name((rtk_role)role));
    }
    expect_said("of no known role, a plain struct, a component, a singleton of the match, "
                "an input, an event of the match, a command, a set of local fields, "
                "a local singleton, a local event,");
}
