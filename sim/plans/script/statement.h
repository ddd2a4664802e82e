// Identifies a statement by its text, so that a finding's id survives edits elsewhere in the
// script.
#ifndef RETICK_SCRIPT_STATEMENT_H
#define RETICK_SCRIPT_STATEMENT_H

#include <lua.h>

// Returns a line for each running function of the script, innermost first. It has the text of the
// function's current line without blanks and comments, and the number of identical earlier lines in
// that function. Returns NULL if none is running. The caller frees it.
char *statement_location(lua_State *L);

#endif
