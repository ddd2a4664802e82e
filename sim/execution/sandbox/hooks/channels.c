// Makes the pipes, sockets and other descriptors without a path that a game opens its own.
#include "sandbox/hooks/files.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/un.h>

static int adopt_pair(int status, const int ends[2]) {
    if (status != 0) {
        return -1;
    }
    if (adopt_descriptor(ends[0]) < 0) {
        close(ends[1]);
        return fail_with(EMFILE);
    }
    if (adopt_descriptor(ends[1]) < 0) {
        hook_close(ends[0]);
        return fail_with(EMFILE);
    }
    return 0;
}

static int hook_pipe2(int ends[2], int flags) {
    return adopt_pair(pipe2(ends, flags), ends);
}

static int hook_pipe(int ends[2]) {
    return hook_pipe2(ends, 0);
}

static int hook_socketpair(int domain, int type, int protocol, int ends[2]) {
    return adopt_pair(socketpair(domain, type, protocol, ends), ends);
}

// NOLINTBEGIN(bugprone-macro-parentheses): these take lists of parameters and arguments
#define MAKES_DESCRIPTOR(name, parameters, arguments)                                              \
    static int hook_##name parameters {                                                            \
        return adopt_descriptor(name arguments);                                                   \
    }

#define USES_DESCRIPTOR(name, parameters, arguments)                                               \
    static long hook_##name parameters {                                                           \
        file = own_descriptor(file);                                                               \
        return name arguments;                                                                     \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
MAKES_DESCRIPTOR(socket, (int domain, int type, int protocol), (domain, type, protocol))
MAKES_DESCRIPTOR(accept4, (int file, struct sockaddr *peer, socklen_t *size, int flags),
                 (own_descriptor(file), peer, size, flags))
MAKES_DESCRIPTOR(eventfd, (unsigned count, int flags), (count, flags))
MAKES_DESCRIPTOR(epoll_create, (int size), (size))
MAKES_DESCRIPTOR(epoll_create1, (int flags), (flags))
MAKES_DESCRIPTOR(timerfd_create, (int clock, int flags), (clock, flags))
MAKES_DESCRIPTOR(inotify_init, (void), ())
MAKES_DESCRIPTOR(inotify_init1, (int flags), (flags))
MAKES_DESCRIPTOR(memfd_create, (const char *name, unsigned flags), (name, flags))
MAKES_DESCRIPTOR(posix_openpt, (int flags), (flags))
MAKES_DESCRIPTOR(signalfd, (int file, const sigset_t *signals, int flags), (file, signals, flags))

USES_DESCRIPTOR(connect, (int file, const struct sockaddr *peer, socklen_t size), (file, peer, size))
USES_DESCRIPTOR(listen, (int file, int backlog), (file, backlog))
USES_DESCRIPTOR(shutdown, (int file, int how), (file, how))
USES_DESCRIPTOR(sendto, (int file, const void *bytes, size_t size, int flags,
                         const struct sockaddr *peer, socklen_t peer_size),
                (file, bytes, size, flags, peer, peer_size))
USES_DESCRIPTOR(sendmsg, (int file, const struct msghdr *message, int flags), (file, message, flags))
USES_DESCRIPTOR(recvmsg, (int file, struct msghdr *message, int flags), (file, message, flags))
USES_DESCRIPTOR(setsockopt, (int file, int level, int name, const void *value, socklen_t size),
                (file, level, name, value, size))
USES_DESCRIPTOR(epoll_ctl, (int file, int operation, int other, struct epoll_event *event),
                (file, operation, other, event))
// clang-format on

// Binding to a path would make a real file.
static int hook_bind(int file, const struct sockaddr *address, socklen_t size) {
    if (size > offsetof(struct sockaddr_un, sun_path) && address->sa_family == AF_UNIX &&
        address->sa_data[0]) {
        return fail_with(EROFS);
    }
    return bind(own_descriptor(file), address, size);
}

// A private file has nothing real to watch, so its watch never fires.
static int hook_inotify_add_watch(int file, const char *path, uint32_t events) {
    if (hook_fstatat(AT_FDCWD, path, &(struct stat){0}, 0) != 0) {
        return -1;
    }
    char *real = files_real_path(path);
    int watch = inotify_add_watch(own_descriptor(file), real ? real : "/proc/self/exe",
                                  real ? events : IN_MOVE_SELF);
    free(real);
    return watch;
}

#define OWN_HOOK(name) HOOK(#name, hook_##name)

const hook channel_hooks[] = {
    OWN_HOOK(pipe),
    OWN_HOOK(pipe2),
    OWN_HOOK(socketpair),
    OWN_HOOK(socket),
    OWN_HOOK(accept4),
    OWN_HOOK(eventfd),
    OWN_HOOK(epoll_create),
    OWN_HOOK(epoll_create1),
    OWN_HOOK(timerfd_create),
    OWN_HOOK(inotify_init),
    OWN_HOOK(inotify_init1),
    OWN_HOOK(memfd_create),
    OWN_HOOK(posix_openpt),
    OWN_HOOK(signalfd),
    OWN_HOOK(connect),
    OWN_HOOK(listen),
    OWN_HOOK(shutdown),
    OWN_HOOK(sendto),
    OWN_HOOK(sendmsg),
    OWN_HOOK(recvmsg),
    OWN_HOOK(setsockopt),
    OWN_HOOK(epoll_ctl),
    OWN_HOOK(bind),
    OWN_HOOK(inotify_add_watch),
    {0},
};
