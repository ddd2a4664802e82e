// Reports why a command can't start.
#include "cli/command.h"

#include "cli/console.h"
#include "cli/json_output.h"
#include "cli/stale_reports.h"

#include <stdlib.h>

int command_refuse(const arguments *given, char *message) {
    console_complain(message);
    stale_reports_replace(given, message);
    if (given->json) {
        json_print_document(json_pack("{s:[{s:o}]}", "errors", "message", json_text(message)));
    }
    free(message);
    return EXIT_BAD_INPUT;
}
