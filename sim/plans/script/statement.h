// Names a place in a script by what is written there, so that edits elsewhere don't change the
// name.
#ifndef RETICK_SCRIPT_STATEMENT_H
#define RETICK_SCRIPT_STATEMENT_H

#include <lua.h>

// For each running function of the script, innermost first: the text of its present line, less
// blanks and comments, and how many lines before it in that function read the same. Returns NULL if
// none is running. The caller frees it.
char *statement_location(lua_State *L);

#endif
