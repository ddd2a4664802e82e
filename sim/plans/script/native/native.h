// Declares the C functions behind the Lua API.
//
// The API itself is the Lua code in lua/. It validates what scripts pass, and then calls these
// functions through the module "native". Each is documented by its Lua signature.
#ifndef RETICK_SCRIPT_NATIVE_NATIVE_H
#define RETICK_SCRIPT_NATIVE_NATIVE_H

#include "script/context.h"
#include "script/tables.h"

extern const luaL_Reg native_actions_functions[], native_expectations_functions[],
    native_journal_functions[], native_language_functions[], native_machines_functions[],
    native_scenarios_functions[], native_schema_functions[], native_screen_functions[],
    native_source_files_functions[], native_time_functions[], native_worlds_functions[];

#endif
