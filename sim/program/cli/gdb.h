// Restarts the program under gdb, for "retick replay --gdb".
#ifndef RETICK_CLI_GDB_H
#define RETICK_CLI_GDB_H

// Replaces this process with gdb, running the same command with --stop instead of --gdb. It returns
// only on failure, with an error for the caller to free.
char *gdb_restart(int argc, char **argv);

#endif
