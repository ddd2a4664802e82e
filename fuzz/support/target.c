// libFuzzer's entry points. It leaves alone the options that start with two dashes, which are ours:
//
//     --write-seeds=FOLDER   writes the seed corpus there, and ends
//     --require-goals        fails at the end unless the inputs have reached all the target's goals
//     --cpu-seconds=N        stops after that much CPU time, however busy the computer is
#include "support/target.h"

#include <signal.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

#define SEPARATOR "\n@@\n"

enum {
    SEPARATOR_BYTES = sizeof SEPARATOR - 1,
    MAX_HELD_BYTES = 64 << 20,
    MAX_GOALS = 32
};

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

rt_memory plain_memory;
static size_t held_bytes;
static const char *seed_folder;
static long cpu_seconds;
static bool counts_goals, has_reached[MAX_GOALS];

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("FINDING: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void reach_if(bool reached, const char *goal) {
    if (!reached || !counts_goals) {
        return;
    }
    size_t index = 0;
    while (goals[index] && strcmp(goals[index], goal) != 0) {
        index++;
    }
    if (goals[index] && index < MAX_GOALS) {
        has_reached[index] = true;
    }
}

static void require_goals(void) {
    bool all = true;
    for (size_t i = 0; goals[i]; i++) {
        if (i >= MAX_GOALS || !has_reached[i]) {
            fprintf(stderr, "No input reached the goal \"%s\". Make the seeds again.\n", goals[i]);
            all = false;
        }
    }
    if (!all) {
        _exit(EXIT_FAILURE);
    }
}

static void *allocate(void *context, size_t size) {
    (void)context;
    REQUIRE(size <= MAX_HELD_BYTES - held_bytes, "%zu bytes were asked for, on top of %zu", size,
            held_bytes);
    held_bytes += size;
    return malloc(size);
}

static void release(void *context, void *block, size_t size) {
    (void)context;
    held_bytes -= size;
    free(block);
}

const rtk_allocator bounded_allocator = {allocate, release, NULL};

// Not by memmem, whose interceptor would steer the fuzzer toward nothing but more separators.
__attribute__((no_sanitize("coverage"))) static size_t piece_size(rtk_bytes bytes) {
    for (size_t at = 0; at + SEPARATOR_BYTES <= bytes.size; at++) {
        if (rt_load_uint(bytes.data + at, SEPARATOR_BYTES) ==
            rt_load_uint(SEPARATOR, SEPARATOR_BYTES)) {
            return at;
        }
    }
    return bytes.size;
}

bool next_piece(rt_reader *in, rt_reader *piece) {
    *piece = rt_reading(in->at, 0);
    while (in->left && !piece->left) {
        size_t size = piece_size(rest_of(*in));
        *piece = rt_reading(rt_get_bytes(in, size), size);
        rt_get_bytes(in, SEPARATOR_BYTES);
    }
    return piece->left > 0;
}

void put_piece(rt_buffer *out, unsigned first, rtk_bytes bytes) {
    rt_put_bytes(out, SEPARATOR, SEPARATOR_BYTES);
    rt_put_uint(out, first, 1);
    rt_put_bytes(out, bytes.data, bytes.size);
}

// Where the first separator after a random offset starts, or the end.
static size_t pick_border(rtk_bytes input, rtk_random *random) {
    size_t at = rtk_random_below(random, (uint32_t)input.size + 1);
    return at + piece_size((rtk_bytes){input.data + at, input.size - at});
}

// Now and then it drops a whole piece, repeats one elsewhere, or makes a short one up.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    rtk_random random = rtk_random_seeded(seed);
    rtk_bytes input = {data, size};
    size_t start = pick_border(input, &random);
    uint32_t choice = rtk_random_below(&random, 12);
    if (start == size || choice > 2) {
        return LLVMFuzzerMutate(data, size, max_size);
    }
    size_t length = 1 + piece_size((rtk_bytes){data + start + 1, size - start - 1});
    if (choice == 0) {
        memmove(data + start, data + start + length, size - start - length);
        return size - length;
    }
    uint8_t made_up[SEPARATOR_BYTES + 8] = SEPARATOR;
    rt_store_uint(made_up + SEPARATOR_BYTES, rtk_random_bits(&random), 4);
    rtk_bytes piece =
        choice == 1 ? (rtk_bytes){data + start, length} : (rtk_bytes){made_up, sizeof made_up};
    if (size + piece.size > max_size) {
        return LLVMFuzzerMutate(data, size, max_size);
    }
    uint8_t *copy = exact_copy(piece);
    size_t to = pick_border(input, &random);
    memmove(data + to + piece.size, data + to, size - to);
    memcpy(data + to, copy, piece.size);
    free(copy);
    return size + piece.size;
}

bool equal_bytes(rtk_bytes a, rtk_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

uint8_t *exact_copy(rtk_bytes bytes) {
    uint8_t *copy = malloc(bytes.size ? bytes.size : 1);
    return bytes.size ? memcpy(copy, bytes.data, bytes.size) : copy;
}

void append_to_buffer(void *buffer, rtk_bytes bytes) {
    rt_put_bytes(buffer, bytes.data, bytes.size);
}

void save_seed(const char *name, unsigned choice, rt_buffer *rest) {
    char *path;
    FILE *file = asprintf(&path, "%s/%s", seed_folder, name) < 0 ? NULL : fopen(path, "wbe");
    REQUIRE(file && fputc((int)choice, file) != EOF &&
                fwrite(rest->data, 1, rest->size, file) == rest->size && fclose(file) == 0,
            "can't write the seed %s in %s", name, seed_folder);
    free(path);
    rt_buffer_free(rest);
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    static const char write_option[] = "--write-seeds=";
    static const char time_option[] = "--cpu-seconds=";
    for (int i = 1; i < *count; i++) {
        const char *argument = (*arguments)[i];
        if (strncmp(argument, write_option, strlen(write_option)) == 0) {
            seed_folder = argument + strlen(write_option);
            write_seeds();
            exit(EXIT_SUCCESS);
        }
        if (strncmp(argument, time_option, strlen(time_option)) == 0) {
            cpu_seconds = strtol(argument + strlen(time_option), NULL, 10);
        }
        if (strcmp(argument, "--require-goals") == 0) {
            counts_goals = true;
            atexit(require_goals);
        }
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static uint32_t runs;
    if (cpu_seconds && ++runs % 64 == 0 && clock() / CLOCKS_PER_SEC >= cpu_seconds) {
        raise(SIGUSR1); // libFuzzer's request to exit cleanly
    }
    if (size) {
        run_input(data[0], rt_reading(data + 1, size - 1));
        REQUIRE(held_bytes == 0, "%zu bytes were not released", held_bytes);
    }
    return 0;
}
