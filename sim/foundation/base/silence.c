// Samples a process tree's processor time and scheduling state from /proc.
#include "base/silence.h"

#include "base/wall_clock.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum {
    // A longer gap between samples means that the supervisor itself was held up.
    MOST_GAP_US = 100 * 1000,
    // The harness's own work grows with the game's state, and the game's timeout is no measure of
    // it. It gets this many times the limit, which still ends an endless loop.
    HARNESS_ALLOWANCE = 20,
    START_ALLOWANCE_US = 120000000, // for an emulator to start, before its file exists
    MOST_GENERATIONS = 8,
    PATH_BYTES = 64,
};

typedef struct activity {
    uint64_t cpu_us;
    bool is_ready; // some thread is running, or waits only for a processor or a disk
    bool is_suspended;
} activity;

static FILE *open_thread_file(pid_t process, long thread, const char *name) {
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/task/%ld/%s", (int)process, thread, name);
    return fopen(path, "re");
}

static void add_thread_state(activity *sum, pid_t process, long thread) {
    FILE *file = open_thread_file(process, thread, "stat");
    if (!file) {
        return;
    }
    // The state follows the thread's name, which is in brackets and has at most 15 bytes.
    char start[64] = "";
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
    const char *name_end = strrchr(start, ')');
    if (name_end && strlen(name_end) > 2) {
        sum->is_ready |= name_end[2] == 'R' || name_end[2] == 'D';
        sum->is_suspended |= name_end[2] == 'T' || name_end[2] == 't';
    }
}

static void add_process(activity *sum, pid_t process, int generation);

static void add_children(activity *sum, pid_t process, long thread, int generation) {
    FILE *file = open_thread_file(process, thread, "children");
    if (!file) {
        return;
    }
    char *word = NULL;
    for (size_t capacity = 0; getdelim(&word, &capacity, ' ', file) > 0;) {
        add_process(sum, (pid_t)strtol(word, NULL, 10), generation);
    }
    free(word);
    fclose(file);
}

static void add_process(activity *sum, pid_t process, int generation) {
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &used) == 0) {
        sum->cpu_us += (uint64_t)used.tv_sec * 1000000 + (uint64_t)used.tv_nsec / 1000;
    }
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/task", (int)process);
    DIR *threads = opendir(path);
    if (!threads) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(threads));) {
        long thread = strtol(entry->d_name, NULL, 10);
        if (thread > 0) {
            add_thread_state(sum, process, thread);
        }
        if (thread > 0 && generation < MOST_GENERATIONS) {
            add_children(sum, process, thread, generation + 1);
        }
    }
    closedir(threads);
}

static void silence_sample(silence *self, pid_t process) {
    activity now = {0};
    add_process(&now, process, 0);
    uint64_t wall_us = wall_clock_us();
    if (self->sampled_wall_us) {
        // The sum falls when a child ends.
        uint64_t used_us =
            now.cpu_us > self->sampled_cpu_us ? now.cpu_us - self->sampled_cpu_us : 0;
        uint64_t gap_us = wall_us - self->sampled_wall_us;
        gap_us = gap_us < MOST_GAP_US ? gap_us : MOST_GAP_US;
        self->computed_us += used_us;
        self->suspended_us = now.is_suspended && !used_us ? self->suspended_us + gap_us : 0;
        if (!now.is_ready && !now.is_suspended && gap_us > used_us) {
            self->blocked_us += gap_us - used_us;
        }
    }
    self->sampled_wall_us = wall_us;
    self->sampled_cpu_us = now.cpu_us;
}

stall silence_watch_heartbeat(silence *self, pid_t process, heartbeat_flags *flags,
                              uint64_t limit_us) {
    if (!limit_us || atomic_exchange(&flags->alive, false)) {
        *self = (silence){0};
        return STALL_NONE;
    }
    silence_sample(self, process);
    bool is_in_game = flags->is_in_game;
    if (self->suspended_us > limit_us) {
        return STALL_SUSPENDED;
    }
    if (self->blocked_us + self->computed_us / (is_in_game ? 1 : HARNESS_ALLOWANCE) > limit_us) {
        return is_in_game ? STALL_IN_GAME : STALL_IN_HARNESS;
    }
    return STALL_NONE;
}

stall silence_watch_file(silence *self, pid_t process, const char *path, uint64_t limit_us) {
    struct stat file = {0};
    stat(path, &file);
    if (!limit_us || file.st_size != self->file_size) {
        *self = (silence){.file_size = file.st_size};
        return STALL_NONE;
    }
    silence_sample(self, process);
    uint64_t silent_us = self->computed_us + self->blocked_us + self->suspended_us;
    return silent_us > limit_us + (file.st_size ? 0 : START_ALLOWANCE_US) ? STALL_IN_GAME
                                                                          : STALL_NONE;
}
