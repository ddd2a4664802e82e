// retick key and retick ticket: what a server and a game's backend need to secure a match.
#include "cli/json_output.h"
#include "commands/commands.h"
#include "play/secrets.h"

#include <string.h>
#include <time.h>

// ---- retick key

static int key(const arguments *given) {
    if (given->paths.count != 1) {
        return command_refuse(given, must_copy("name one file: retick key FILE"));
    }
    const char *path = given->paths.items[0];
    bool is_new;
    rtk_udp_secret_key secret;
    char *error = secret_create_key(path, &is_new);
    error = error ? error : secret_read_key(path, &secret);
    if (error) {
        return command_refuse(given, error);
    }
    rtk_udp_public_key of_server = rtk_udp_server_key(&secret);
    rtk_udp_public_key of_issuer = rtk_udp_issuer_key(&secret);
    rtk_udp_wipe(&secret, sizeof secret);
    char server[RTK_UDP_KEY_TEXT_BYTES], issuer[RTK_UDP_KEY_TEXT_BYTES];
    rtk_udp_format_key(of_server.bytes, server);
    rtk_udp_format_key(of_issuer.bytes, issuer);
    if (given->json) {
        json_print_document(json_pack("{s:o,s:b,s:s,s:s}", "file", json_text(path), "created",
                                      is_new, "server_key", server, "issuer_key", issuer));
    } else {
        printf("%s\nserver key: %s\nissuer key: %s\n",
               is_new ? "Wrote a new secret key. Its public keys are:"
                      : "The file already has a secret key. Its public keys are:",
               server, issuer);
    }
    return EXIT_NOTHING_FOUND;
}

const command key_command = {
    .name = "key",
    .operands = "FILE",
    .summary = "Make a secret key for a server or an issuer of tickets",
    .details =
        "Writes a new key unless the file exists, and prints its public keys. Clients pin the\n"
        "server key of a server's file. Hosts check tickets with the issuer key of an\n"
        "issuer's file.",
    .run = key,
};

// ---- retick ticket

static optional_key server_key;
static uint64_t valid_us = 300000000;
static const char *user_data = "";

static int ticket(const arguments *given) {
    if (given->paths.count != 1 || !server_key.is_given) {
        return command_refuse(given, must_copy("name the issuer's key file and the server's public "
                                               "key: retick ticket FILE --server-key KEY"));
    }
    rtk_udp_secret_key issuer;
    rtk_udp_ticket_desc desc = {sizeof desc,
                                &issuer,
                                &server_key.value,
                                (uint64_t)time(NULL) + (valid_us + 999999) / 1000000,
                                {(const uint8_t *)user_data, strlen(user_data)}};
    char text[RTK_UDP_TICKET_BYTES], problem[RTK_PROBLEM_BYTES];
    char *error = secret_read_key(given->paths.items[0], &issuer);
    if (!error && rtk_udp_issue_ticket(&desc, text, problem) != RTK_OK) {
        error = must_copy(problem);
    }
    rtk_udp_wipe(&issuer, sizeof issuer);
    if (error) {
        return command_refuse(given, error);
    }
    if (given->json) {
        json_print_document(
            json_pack("{s:s,s:I}", "ticket", text, "expires", (json_int_t)desc.expires_s));
    } else {
        puts(text);
    }
    return EXIT_NOTHING_FOUND;
}

static const option_row ticket_options[] = {
    {.name = "--server-key",
     .value = "KEY",
     .read = option_read_key,
     .variable = &server_key,
     .help = "the public key of the server that the ticket is for"},
    {.name = "--valid",
     .value = "SECONDS",
     .read = option_read_duration,
     .variable = &valid_us,
     .help = "how long its player has to connect (default 300)"},
    {.name = "--data",
     .value = "TEXT",
     .read = option_read_text,
     .variable = &user_data,
     .help = "user data for the host, such as an account's id"},
    {0},
};

const command ticket_command = {
    .name = "ticket",
    .operands = "FILE",
    .summary = "Issue a ticket that lets one player join one server",
    .details = "Signs the ticket with the issuer's key in FILE, and prints it. Keep it secret, as\n"
               "whoever has it can join.",
    .options = ticket_options,
    .run = ticket,
};
