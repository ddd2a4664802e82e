// Lets a game's other threads run while one waits for a pipe, an eventfd or a socket.
//
// A call that blocked would stop them all. So the thread asks the system without waiting, and asks
// again whenever a thread has used a descriptor, and at each tick.
#include "sandbox/hooks/files.h"
#include "sandbox/hooks/threading.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

void descriptor_notify(void) {
    sandbox *box = calling_box();
    if (threads_wake(box, &threads_files_key, ANY_WAITER)) {
        threads_point(box, SCHEDULE_POINT);
    }
}

static ssize_t notify_after(ssize_t result) {
    descriptor_notify();
    return result;
}

typedef struct file_wait {
    sandbox *box;
    uint64_t deadline_ns; // in the scheduler's time
    bool has_timed_out;
} file_wait;

static file_wait begin_wait(sandbox *box, uint64_t timeout_ns) {
    uint64_t now_ns = box->threads->scheduler.now_ns;
    return (file_wait){box, timeout_ns == WAIT_FOREVER ? WAIT_FOREVER : now_ns + timeout_ns, false};
}

// Takes the result of asking the system, and returns whether to ask again.
static bool waits_on(file_wait *self, int ready_count) {
    if (ready_count != 0 || self->has_timed_out) {
        return ready_count < 0 && errno == EINTR;
    }
    uint64_t now_ns = self->box->threads->scheduler.now_ns, end_ns = self->deadline_ns;
    uint64_t left_ns = end_ns == WAIT_FOREVER ? end_ns : end_ns > now_ns ? end_ns - now_ns : 0;
    thread_wait wait = {.what = "a pipe or socket", .object = &threads_files_key};
    self->has_timed_out = thread_wait_or_cancel(self->box, wait, left_ns) == WAIT_TIMED_OUT;
    return true;
}

static int poll_for(sandbox *box, struct pollfd *files, nfds_t count, uint64_t timeout_ns) {
    file_wait wait = begin_wait(box, timeout_ns);
    int ready_count;
    while (waits_on(&wait, ready_count = poll(files, count, 0))) {
    }
    return ready_count;
}

static void await_file(sandbox *box, int file, short events) {
    struct pollfd wanted = {.fd = file, .events = events};
    if (box->has_threads && poll(&wanted, 1, 0) != 1 && !(fcntl(file, F_GETFL) & O_NONBLOCK)) {
        poll_for(box, &wanted, 1, WAIT_FOREVER);
    }
}

ssize_t descriptor_read(int file, void *bytes, size_t size) {
    await_file(calling_box(), file, POLLIN);
    return notify_after(read(file, bytes, size));
}

// Only so much is sure to fit into a pipe that is ready.
ssize_t descriptor_write(int file, const void *bytes, size_t size) {
    sandbox *box = calling_box();
    struct stat status;
    bool is_split = box->has_threads && size > PIPE_BUF && fstat(file, &status) == 0 &&
                    S_ISFIFO(status.st_mode);
    size_t done = 0;
    do {
        size_t piece = is_split && size - done > PIPE_BUF ? PIPE_BUF : size - done;
        await_file(box, file, POLLOUT);
        ssize_t written = notify_after(write(file, (const char *)bytes + done, piece));
        if (written < 0) {
            return done ? (ssize_t)done : -1;
        }
        done += (size_t)written;
    } while (is_split && done < size);
    return (ssize_t)done;
}

static int hook_eventfd_read(int file, uint64_t *value) {
    return descriptor_read(file, value, sizeof *value) == sizeof *value ? 0 : -1;
}

static int hook_eventfd_write(int file, uint64_t value) {
    return descriptor_write(file, &value, sizeof value) == sizeof value ? 0 : -1;
}

static ssize_t hook_recvfrom(int file, void *bytes, size_t size, int flags, struct sockaddr *from,
                             socklen_t *from_size) {
    file = own_descriptor(file);
    if (file >= 0 && !(flags & MSG_DONTWAIT)) {
        await_file(SYNCHRONIZING_BOX(), file, POLLIN);
    }
    return notify_after(recvfrom(file, bytes, size, flags, from, from_size));
}

static ssize_t hook_recv(int file, void *bytes, size_t size, int flags) {
    return hook_recvfrom(file, bytes, size, flags, NULL, NULL);
}

static ssize_t hook_send(int file, const void *bytes, size_t size, int flags) {
    return notify_after(send(own_descriptor(file), bytes, size, flags));
}

static int hook_accept(int file, struct sockaddr *from, socklen_t *from_size) {
    if (own_descriptor(file) < 0) {
        return -1;
    }
    await_file(SYNCHRONIZING_BOX(), file, POLLIN);
    return adopt_descriptor(accept(file, from, from_size));
}

static uint64_t from_ms(int timeout_ms) {
    return timeout_ms < 0 ? WAIT_FOREVER : (uint64_t)timeout_ms * 1000000;
}

static int hook_poll(struct pollfd *files, nfds_t count, int timeout_ms) {
    sandbox *box = SYNCHRONIZING_BOX();
    return box->has_threads ? poll_for(box, files, count, from_ms(timeout_ms))
                            : poll(files, count, timeout_ms);
}

static int hook_ppoll(struct pollfd *files, nfds_t count, const struct timespec *timeout) {
    sandbox *box = SYNCHRONIZING_BOX();
    return box->has_threads ? poll_for(box, files, count, clock_duration_ns(timeout))
                            : ppoll(files, count, timeout, NULL);
}

static int hook_epoll_wait(int file, struct epoll_event *events, int capacity, int timeout_ms) {
    sandbox *box = SYNCHRONIZING_BOX();
    if (!box->has_threads) {
        return epoll_wait(file, events, capacity, timeout_ms);
    }
    file_wait wait = begin_wait(box, from_ms(timeout_ms));
    int ready_count;
    while (waits_on(&wait, ready_count = epoll_wait(file, events, capacity, 0))) {
    }
    return ready_count;
}

static int hook_select(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                       struct timeval *timeout) {
    sandbox *box = SYNCHRONIZING_BOX();
    if (!box->has_threads) {
        return select(count, reads, writes, errors, timeout);
    }
    fd_set unused = {0}, *sets[] = {reads ? reads : &unused, writes ? writes : &unused,
                                    errors ? errors : &unused};
    const fd_set wanted[] = {*sets[0], *sets[1], *sets[2]};
    file_wait wait = begin_wait(
        box, clock_duration_ns(
                 timeout ? &(struct timespec){timeout->tv_sec, timeout->tv_usec * 1000} : NULL));
    int ready_count;
    do {
        for (size_t i = 0; i < 3; i++) {
            *sets[i] = wanted[i];
        }
        ready_count = select(count, reads, writes, errors, &(struct timeval){0});
    } while (waits_on(&wait, ready_count));
    return ready_count;
}

const hook descriptor_hooks[] = {
    HOOK("eventfd_read", hook_eventfd_read),
    HOOK("eventfd_write", hook_eventfd_write),
    HOOK("recv", hook_recv),
    HOOK("recvfrom", hook_recvfrom),
    HOOK("send", hook_send),
    HOOK("accept", hook_accept),
    HOOK("poll", hook_poll),
    HOOK("__poll_chk", hook_poll),
    HOOK("ppoll", hook_ppoll),
    HOOK("epoll_wait", hook_epoll_wait),
    HOOK("epoll_pwait", hook_epoll_wait),
    HOOK("select", hook_select),
    {0},
};
