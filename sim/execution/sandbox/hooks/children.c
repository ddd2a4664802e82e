// Starts a game's child processes. They can't see its private files, so they may change none.
#include "sandbox/hooks/files.h"

#include <pthread.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/wait.h>
#include <wordexp.h>

enum {
    CANT_RUN_STATUS = 127,
    MAX_LISTED_ARGUMENTS = 256
};

typedef ARRAY_OF(char *) owned_texts;

static int refuse(void) {
    sandbox_print_line(calling_box(), "retick: no program was started, because this kernel has no "
                                      "Landlock to keep it from changing your files");
    return EPERM;
}

// Takes the machine's own name for the root out of paths, since no other process knows it.
static char *without_root_alias(const char *text) {
    sandbox *box = calling_box();
    char *alias = files_show_path(box, box->environment.settings_seed, "/"),
         *copy = must_copy(text);
    size_t length = strlen(alias);
    for (char *at = copy; length > 1 && (at = strstr(at, alias));) {
        char *rest = at + length;
        *at = '/';
        rest += *rest == '/';
        memmove(++at, rest, strlen(rest) + 1);
    }
    free(alias);
    return copy;
}

static owned_texts translate(char *const *texts) {
    owned_texts list = {0};
    for (; texts && *texts; texts++) {
        *ARRAY_PUSH(&list) = without_root_alias(*texts);
    }
    *ARRAY_PUSH(&list) = NULL;
    return list;
}

static void free_texts(owned_texts list) {
    while (list.count > 0) {
        free(list.items[--list.count]);
    }
    free(list.items);
}

// Makes the machine's working directory the process's, unless only the machine has it.
static bool enter_working_folder(void) {
    char *folder = files_real_path(".");
    bool is_entered = folder && chdir(folder) == 0;
    free(folder);
    return is_entered;
}

// ---- Spawning

typedef struct spawn_request {
    pid_t *child;
    char *program;
    bool searches;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
    owned_texts arguments, variables;
    int error;
} spawn_request;

// Confinement can't be undone, so a thread is started just for this.
static void *spawn_confined(void *argument) {
    spawn_request *self = argument;
    self->error = !confine_thread()
                      ? EPERM
                      : (self->searches ? posix_spawnp : posix_spawn)(
                            self->child, self->program, self->actions, self->attributes,
                            self->arguments.items, self->variables.items);
    return NULL;
}

static int spawn(spawn_request request, const char *program, char *const *arguments,
                 char *const *variables) {
    if (!can_confine()) {
        return refuse();
    }
    request.program = without_root_alias(program);
    request.arguments = translate(arguments);
    request.variables = translate(variables);
    int origin = open(".", O_PATH | O_CLOEXEC);
    pthread_t thread;
    request.error = ENOENT;
    if (origin >= 0 && enter_working_folder() &&
        pthread_create(&thread, NULL, spawn_confined, &request) == 0) {
        pthread_join(thread, NULL);
    }
    must_have(origin < 0 || fchdir(origin) == 0 ? &request : NULL);
    close(origin);
    free(request.program);
    free_texts(request.arguments);
    free_texts(request.variables);
    return request.error;
}

static int hook_posix_spawn(pid_t *child, const char *program,
                            const posix_spawn_file_actions_t *actions,
                            const posix_spawnattr_t *attributes, char *const *arguments,
                            char *const *variables) {
    return spawn((spawn_request){.child = child, .actions = actions, .attributes = attributes},
                 program, arguments, variables);
}

static int hook_posix_spawnp(pid_t *child, const char *program,
                             const posix_spawn_file_actions_t *actions,
                             const posix_spawnattr_t *attributes, char *const *arguments,
                             char *const *variables) {
    spawn_request request = {
        .child = child, .searches = true, .actions = actions, .attributes = attributes};
    return spawn(request, program, arguments, variables);
}

static pid_t start_shell(const char *command, const posix_spawn_file_actions_t *actions) {
    static char name[] = "sh", option[] = "-c";
    pid_t child = -1;
    errno = hook_posix_spawn(&child, "/bin/sh", actions, NULL,
                             (char *[]){name, option, (char *)command, NULL},
                             variables_of(calling_box()));
    return errno ? -1 : child;
}

static int wait_for(pid_t child) {
    int status;
    return child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 ? -1 : status;
}

static int hook_system(const char *command) {
    return command ? wait_for(start_shell(command, NULL)) : can_confine();
}

static FILE *hook_popen(const char *command, const char *mode) {
    int ends[2], theirs = *mode == 'r' ? STDOUT_FILENO : STDIN_FILENO;
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return NULL;
    }
    int ours = adopt_descriptor(ends[!theirs]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[theirs], theirs);
    pid_t child = ours < 0 ? -1 : start_shell(command, &actions);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[theirs]);
    FILE *stream = child < 0 ? NULL : hook_fdopen(ours, theirs ? "r" : "w");
    if (stream) {
        find_stream(stream)->process = child;
    } else if (ours >= 0) {
        hook_close(ours);
    }
    return stream;
}

static int hook_pclose(FILE *stream) {
    const open_stream *opened = find_stream(stream);
    pid_t child = opened && opened->process ? opened->process : -1;
    hook_fclose(stream);
    return wait_for(child);
}

static int hook_wordexp(const char *words, wordexp_t *result, int flags) {
    return wordexp(words, result, flags | WRDE_NOCMD);
}

// ---- Forking

static pid_t hook_fork(void) {
    pid_t child = can_confine() ? files_fork_shared() : fail_with(refuse());
    if (child == 0 && !confine_thread()) {
        _exit(CANT_RUN_STATUS);
    }
    return child;
}

// Outside a child, the program would take the place of the harness and of all machines.
static int execute(const char *program, char *const *arguments, char *const *variables,
                   bool searches) {
    if (!files_in_games_child() || !enter_working_folder()) {
        return fail_with(files_in_games_child() ? ENOENT : EPERM);
    }
    return (searches ? execvpe : execve)(without_root_alias(program), translate(arguments).items,
                                         translate(variables).items);
}

static int hook_execve(const char *program, char *const *arguments, char *const *variables) {
    return execute(program, arguments, variables, false);
}

static int hook_execvpe(const char *program, char *const *arguments, char *const *variables) {
    return execute(program, arguments, variables, true);
}

static int hook_execv(const char *program, char *const *arguments) {
    return execute(program, arguments, variables_of(calling_box()), false);
}

static int hook_execvp(const char *program, char *const *arguments) {
    return execute(program, arguments, variables_of(calling_box()), true);
}

static int execute_list(const char *program, va_list list, bool searches, bool has_variables) {
    char *arguments[MAX_LISTED_ARGUMENTS];
    for (size_t i = 0; (arguments[i] = va_arg(list, char *));) {
        if (++i == MAX_LISTED_ARGUMENTS) {
            return fail_with(E2BIG);
        }
    }
    char **variables = has_variables ? va_arg(list, char **) : variables_of(calling_box());
    return execute(program, arguments, variables, searches);
}

// The last named parameter, which is the program, must have this name for the macro.
static int hook_execl(const char *format, ...) {
    RETURN_WITH_ARGUMENTS(execute_list(format, arguments, false, false));
}

static int hook_execlp(const char *format, ...) {
    RETURN_WITH_ARGUMENTS(execute_list(format, arguments, true, false));
}

static int hook_execle(const char *format, ...) {
    RETURN_WITH_ARGUMENTS(execute_list(format, arguments, false, true));
}

static int hook_refuse(void) {
    return fail_with(EPERM);
}

static int hook_unsupported(void) {
    return ENOSYS;
}

const hook child_hooks[] = {
    HOOK("posix_spawn", hook_posix_spawn),
    HOOK("posix_spawnp", hook_posix_spawnp),
    HOOK("system", hook_system),
    HOOK("popen", hook_popen),
    HOOK("pclose", hook_pclose),
    HOOK("wordexp", hook_wordexp),
    HOOK("fork", hook_fork),
    HOOK("__fork", hook_fork),
    HOOK("_Fork", hook_fork),
    HOOK("vfork", hook_fork),
    HOOK("execve", hook_execve),
    HOOK("execvpe", hook_execvpe),
    HOOK("execv", hook_execv),
    HOOK("execvp", hook_execvp),
    HOOK("execl", hook_execl),
    HOOK("execlp", hook_execlp),
    HOOK("execle", hook_execle),
    HOOK("execveat", hook_refuse),
    HOOK("fexecve", hook_refuse),
    HOOK("forkpty", hook_refuse),
    HOOK("daemon", hook_refuse),
    HOOK("clone", hook_refuse),
    HOOK("pidfd_spawn", hook_unsupported),
    HOOK("pidfd_spawnp", hook_unsupported),
    {0},
};
