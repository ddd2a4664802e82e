// Describes the commands to people and to shells. Each table of commands ends with NULL.
#ifndef RETICK_CLI_HELP_H
#define RETICK_CLI_HELP_H

#include "cli/command.h"

void help_write_overview(FILE *out, const command *const *commands);
void help_write_command(FILE *out, const command *chosen, const option_list *options);
void help_write_man_page(FILE *out, const command *const *commands);
void help_write_bash_completion(FILE *out, const command *const *commands);
void help_write_zsh_completion(FILE *out, const command *const *commands);

#endif
