// Writes the manual page and the shells' completion from the commands' own tables.
#ifndef RETICK_COMMANDS_INIT_GENERATE_H
#define RETICK_COMMANDS_INIT_GENERATE_H

#include <stdio.h>

void generate_man_page(FILE *out);
void generate_bash_completion(FILE *out);
void generate_zsh_completion(FILE *out);

#endif
