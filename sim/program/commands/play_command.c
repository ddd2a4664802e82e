// retick play: hosts or joins a match over real UDP, and records it.
#include "base/files.h"
#include "base/shell.h"
#include "cli/console.h"
#include "cli/json_output.h"
#include "commands/commands.h"
#include "game/game_path.h"
#include "play/play.h"
#include "play/secrets.h"
#include "suite/records.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <reports/text.h>
#include <retick/trace.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t caught_signal;

static void note_signal(int number) {
    caught_signal = number;
}

// A second signal of the same kind ends the program at once.
static void handle_signals(void (*handler)(int)) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    for (size_t i = 0; i < RTK_COUNT_(numbers); i++) {
        struct sigaction before;
        sigaction(numbers[i], NULL, &before);
        if (before.sa_handler != SIG_IGN) {
            sigaction(numbers[i], &action, NULL);
        }
    }
}

static struct {
    const char *key_file, *password, *password_file, *ticket_file, *payload;
    optional_key server_key, issuer_key;
    const char *save_file, *load_file;
    uint64_t per_address, token;
} chosen;

typedef struct secrets {
    rtk_udp_secret_key key;
    char password[RTK_UDP_MAX_PASSWORD_BYTES + 1];
    char ticket[RTK_UDP_TICKET_BYTES];
} secrets;

typedef struct match {
    const arguments *given;
    run_options options;
    rtk_address server;
    play_desc desc;
    char *title, *trace_path;
} match;

// An option that would be ignored is refused, as its user would think that it protects the match.
static const char *check_security(const arguments *given) {
    if (!given->join && (chosen.server_key.is_given || chosen.ticket_file)) {
        return "--server-key and --ticket need --join ADDRESS";
    }
    if (given->join && (chosen.issuer_key.is_given || chosen.key_file)) {
        return "--key and --issuer-key are for a host, and can't be combined with --join";
    }
    if (chosen.password && chosen.password_file) {
        return "--password can't be combined with --password-file";
    }
    return chosen.password && !*chosen.password ? "--password can't be empty" : NULL;
}

static char *check_usage(const arguments *given) {
    const char *mistake =
        given->paths.count != 1 ? "name one game: retick play GAME"
        : given->join && (given->host || given->dedicated)
            ? "--join can't be combined with --host or --dedicated"
        : given->join && (chosen.save_file || chosen.load_file)
            ? "--save and --load are for a host, and can't be combined with --join"
        : given->spectate && !given->join ? "--spectate needs --join ADDRESS"
                                          : check_security(given);
    if (!mistake && given->machine &&
        (!*given->machine || strlen(given->machine) > RTK_TRACE_MAX_NAME_BYTES)) {
        return must_format("--name takes 1 to %d bytes", RTK_TRACE_MAX_NAME_BYTES);
    }
    return must_copy(mistake);
}

static char *read_security(secrets *held, rtk_udp_security *security) {
    *security = (rtk_udp_security){
        .struct_size = sizeof *security,
        .max_per_address =
            chosen.per_address < UINT32_MAX ? (uint32_t)chosen.per_address : UINT32_MAX,
        .key = chosen.key_file ? &held->key : NULL,
        .server_key = chosen.server_key.is_given ? &chosen.server_key.value : NULL,
        .password = chosen.password_file ? held->password : chosen.password,
        .ticket_issuer = chosen.issuer_key.is_given ? &chosen.issuer_key.value : NULL,
        .ticket = chosen.ticket_file ? held->ticket : NULL};
    char *error = chosen.key_file ? secret_read_key(chosen.key_file, &held->key) : NULL;
    if (!error && chosen.password_file) {
        error = secret_read_line(chosen.password_file, held->password, sizeof held->password);
    }
    if (!error && chosen.ticket_file) {
        error = secret_read_line(chosen.ticket_file, held->ticket, sizeof held->ticket);
    }
    return error;
}

static char *open_socket(match *self) {
    const arguments *given = self->given;
    char problem[RTK_PROBLEM_BYTES];
    secrets held;
    rtk_udp_security security;
    rtk_udp_desc desc = {.struct_size = sizeof desc, .security = &security};
    const char *text = given->join ? given->join : given->host ? given->host : "127.0.0.1:0";
    char *error = read_security(&held, &security);
    if (!error &&
        (rtk_udp_resolve(text, given->join ? &desc.server : &desc.local, problem) != RTK_OK ||
         rtk_udp_open(&desc, &self->desc.udp, problem) != RTK_OK)) {
        error = must_copy(problem);
    }
    rtk_udp_wipe(&held, sizeof held);
    self->server = desc.server;
    self->desc.server = given->join ? &self->server : NULL;
    return error;
}

// The file is new, and for its owner alone: a server's trace holds the match's secrets.
static char *open_trace(match *self, const char *game) {
    char *stem = must_format("%.60s-%.60s", game, self->desc.name);
    for (char *at = stem; *at; at++) {
        *at = isalnum((unsigned char)*at) ? *at : '-';
    }
    char *path = must_format("%s/traces/play-%s-XXXXXX.rtk", self->given->out, stem);
    free(stem);
    self->desc.trace_path = self->trace_path = path;
    char *error = make_parent_folders(path);
    int file = error ? -1 : mkstemps(path, (int)strlen(".rtk"));
    if (file < 0) {
        return error ? error : must_format("can't write %s: %s", path, strerror(errno));
    }
    self->desc.trace = must_have(fdopen(file, "wb"));
    return NULL;
}

static char *read_saved_match(play_desc *desc) {
    char *error = read_whole_file(chosen.load_file, &desc->saved);
    return error || desc->saved.size ? error
                                     : must_format("the saved match %s is empty", chosen.load_file);
}

static char *prepare(match *self) {
    const arguments *given = self->given;
    char *error = check_usage(given);
    char *path = error ? NULL : game_resolve(given->paths.items[0], NULL, &error);
    self->desc.source.image = path ? sandbox_image_load(path, &error) : NULL;
    if (self->desc.source.image) {
        char *game = game_short_name(path);
        self->options.name = self->title = must_format("play %s", game);
        error = chosen.load_file ? read_saved_match(&self->desc) : NULL;
        error = error ? error : open_socket(self);
        error = error ? error : open_trace(self, game);
        free(game);
    }
    free(path);
    return error;
}

// ---- The report

static void print_status(void *out, const char *line) {
    fprintf(out, "%s\n", line);
    fflush(out);
}

static void print_json(const match *self, const play_report *report, const run_record *run) {
    json_t *warnings = json_text_array(run->warnings, run->warning_count);
    char address[RTK_UDP_ADDRESS_BYTES];
    rtk_udp_format_address(&rtk_udp_get_info(self->desc.udp)->local, address);
    const rtk_machine_info *info = &report->info;
    json_report document;
    json_report_begin(&document);
    json_report_add_findings(&document, run);
    if (run->error) {
        json_report_add_error(&document, run->error, NULL);
    }
    char hash[17];
    snprintf(hash, sizeof hash, "%016" PRIx64, report->hash);
    json_report_end(&document,
                    json_pack("{s:o,s:s,s:i,s:I,s:I,s:s*,s:I,s:I,s:o,s:o}", "machine",
                              json_text(self->desc.name), "address", address, "player",
                              info->player.number, "ticks", (json_int_t)report->ticks, "tick",
                              (json_int_t)info->confirmed_tick, "hash", report->hash ? hash : NULL,
                              "rollbacks", (json_int_t)info->rollbacks, "desyncs",
                              (json_int_t)info->desyncs, "trace", json_text(self->trace_path),
                              "warnings", warnings));
}

static void print_text(const match *self, const play_report *report, const run_record *run) {
    for (size_t i = 0; i < run->warning_count; i++) {
        console_verdict(stdout, VERDICT_WARNING, "%s", run->warnings[i]);
    }
    if (run->finding_count) {
        console_verdict(stdout, VERDICT_FAIL, "%s", self->title);
        text_write_failure(stdout, run, false);
        return;
    }
    if (!run->error) {
        console_verdict(stdout, VERDICT_OK, "%s  %" PRIu64 " ticks, %" PRIu64 " rollbacks",
                        self->title, report->ticks, report->info.rollbacks);
    }
    fputs("trace: ", stdout);
    text_write_lines(stdout, 0, self->trace_path);
}

static int conclude(const match *self, const play_report *report, const char *error) {
    char *reproduce = shell_replay(self->given->argv[0], self->trace_path);
    run_record run = {.file = "",
                      .scenario = self->title,
                      .seed = self->options.seed,
                      .error = error,
                      .reproduce = reproduce};
    record_outcome(&run, &report->result);
    if (error) {
        console_complain(error);
    }
    (self->given->json ? print_json : print_text)(self, report, &run);
    record_release(&run);
    free(reproduce);
    return caught_signal                   ? EXIT_SIGNAL_BASE + caught_signal
           : error                         ? EXIT_BAD_INPUT
           : report->result.findings.count ? EXIT_FINDING
                                           : EXIT_NOTHING_FOUND;
}

static int play(const arguments *given) {
    match self = {.given = given,
                  .options = {.seed = given->seed,
                              .settings = given->settings.items,
                              .setting_count = given->settings.count,
                              .timeout_us = given->timeout_us,
                              .players = (uint32_t)given->players}};
    const char *role = given->join ? "client" : "server";
    self.desc = (play_desc){.source = {NULL, &self.options, given->seed},
                            .name = given->machine ? given->machine : role,
                            .dedicated = given->dedicated,
                            .spectator = given->spectate,
                            .payload = chosen.payload,
                            .token = chosen.token,
                            .save_path = chosen.save_file,
                            .most_ticks = given->ticks,
                            .most_time_us = given->play_time_us,
                            .peer_timeout_us = given->silence_us,
                            .stop = &caught_signal,
                            .on_status = print_status,
                            .context = given->json ? stderr : stdout};
    play_report report = {.ticks = 0};
    char *error = prepare(&self);
    handle_signals(note_signal);
    error = error ? error : play_match(&self.desc, &report);
    handle_signals(SIG_DFL);
    bool has_begun = self.desc.trace && ftell(self.desc.trace) > 0;
    if (self.desc.trace) {
        fclose(self.desc.trace); // it has been flushed
    }
    if (self.desc.trace && !has_begun) {
        unlink(self.trace_path);
    }
    int status = has_begun ? conclude(&self, &report, error) : command_refuse(given, error);
    free(has_begun ? error : NULL);
    outcome_clear(&report.result);
    rtk_udp_close(self.desc.udp);
    sandbox_image_free(self.desc.source.image);
    free((void *)self.desc.saved.data);
    free(self.title);
    free(self.trace_path);
    return status;
}

static const option_row options[] = {
    {.name = "--host"},
    {.name = "--join"},
    {.name = "--payload",
     .value = "TEXT",
     .read = option_read_text,
     .variable = &chosen.payload,
     .help = "give the game's approver this (default: its test_payload)"},
    {.name = "--token",
     .value = "N",
     .read = option_read_count,
     .variable = &chosen.token,
     .help = "play with this secret number, to be the same player when it is given again"},
    {.name = "--save",
     .value = "FILE",
     .read = option_read_output_file,
     .variable = &chosen.save_file,
     .help = "save the match when it ends"},
    {.name = "--load",
     .value = "FILE",
     .read = option_read_path,
     .variable = &chosen.load_file,
     .help = "host this saved match"},
    {.name = "--key",
     .value = "FILE",
     .read = option_read_path,
     .variable = &chosen.key_file,
     .help = "host with this secret key, from retick key (default: a new one)"},
    {.name = "--server-key",
     .value = "KEY",
     .read = option_read_key,
     .variable = &chosen.server_key,
     .help = "join only the server that has this public key"},
    {.name = "--password-file",
     .value = "FILE",
     .read = option_read_path,
     .variable = &chosen.password_file,
     .help = "require, or join with, the password on this file's first line"},
    {.name = "--password",
     .value = "TEXT",
     .read = option_read_text,
     .variable = &chosen.password,
     .help = "the same, but other users of this computer can see it"},
    {.name = "--issuer-key",
     .value = "KEY",
     .read = option_read_key,
     .variable = &chosen.issuer_key,
     .help = "require tickets from the issuer that has this public key"},
    {.name = "--ticket",
     .value = "FILE",
     .read = option_read_path,
     .variable = &chosen.ticket_file,
     .help = "join with this ticket, from retick ticket"},
    {.name = "--per-address",
     .value = "N",
     .read = option_read_count,
     .variable = &chosen.per_address,
     .help = "connections from one IP address (default: 32, or 128 on loopback)"},
    {0},
};

const command play_command = {
    .name = "play",
    .operands = "GAME",
    .summary = "Host or join a headless match over real UDP, and record it",
    .details = "It hosts on a free port of 127.0.0.1 unless told otherwise, and a bot plays until\n"
               "Ctrl-C. Datagrams are always encrypted.",
    .option_groups = OPTIONS_PLAY,
    .options = options,
    .run = play,
};
