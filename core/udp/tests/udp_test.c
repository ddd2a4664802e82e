// Addresses, and sockets that these tests open on loopback.
#include "udp/address.h"

#include <retick/admission.h>
#include <retick/containers.h>

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    PATIENCE_US = 60000000 // only ever spent by a test that fails
};

static char problem[RTK_PROBLEM_BYTES];

static rtk_address parsed(const char *text) {
    rtk_address address;
    cr_assert_eq(rtk_udp_parse_address(text, &address, problem), RTK_OK, "%s", problem);
    return address;
}

static bool same(rtk_address a, rtk_address b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

Test(addresses, text_comes_back_in_its_plainest_form) {
    static const char *const cases[][2] = {
        {"192.0.2.1:7777", "192.0.2.1:7777"},
        {" 7777\r\n", "127.0.0.1:7777"},
        {":0", "127.0.0.1:0"},
        {"[2001:DB8:0::1]:65535", "[2001:db8::1]:65535"},
        {"[::ffff:192.0.2.1]:1", "192.0.2.1:1"},
        {"[fe80::1%4000000000]:2", "[fe80::1%4000000000]:2"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        rtk_address address = parsed(cases[i][0]);
        char text[RTK_UDP_ADDRESS_BYTES];
        cr_expect_str_eq(rtk_udp_format_address(&address, text), cases[i][1]);
        cr_expect(same(address, parsed(text)));
    }
}

Test(addresses, none_is_one_that_the_runtime_reserves) {
    rtk_address ones;
    memset(&ones, 0xff, sizeof ones);
    cr_expect_not(same(parsed("0.0.0.0:0"), (rtk_address){{0}}));
    cr_expect_not(same(parsed("[::]:0"), (rtk_address){{0}}));
    cr_expect_not(same(parsed("[ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff%4294967295]:65535"), ones));
    char text[RTK_UDP_ADDRESS_BYTES];
    cr_expect_str_eq(rtk_udp_format_address(&ones, text), "none");
}

Test(addresses, bad_text_gets_a_reason) {
    static const char *const cases[][2] = {
        {NULL, "end in a port"},
        {"127.0.0.1", "end in a port"},
        {"127.0.0.1:-1", "end in a port"},
        {"127.0.0.1:7 7", "end in a port"},
        {"127.0.0.1:65536", "up to 65535"},
        {"99999999999999999999999", "up to 65535"},
        {"::1:7777", "in brackets"},
        {"[::1]", "in brackets"},
        {"[::1:7777", "in brackets"},
        {"::1]:7777", "in brackets"},
        {"[7777", "end in a port"},
        {"127.0.0.1:", "end in a port"},
        {"[]:1", "isn't IPv6"},
        {"[192.0.2.1]:1", "isn't IPv6"},
        {"10.1:1", "four numbers"},
        {"010.0.0.1:1", "four numbers"},
        {"256.0.0.1:1", "four numbers"},
        {"localhost:1", "four numbers"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_expect_eq(rtk_udp_parse_address(cases[i][0], &(rtk_address){{0}}, problem), RTK_BAD_DATA,
                     "case %zu", i);
        cr_expect(strstr(problem, cases[i][1]), "case %zu: %s", i, problem);
    }
}

Test(addresses, a_host_may_have_253_bytes) {
    for (int size = 253; size <= 254; size++) {
        char text[300];
        rtk_text_set(text, "%0*d:65535", size, 0);
        cr_expect_eq(rtk_udp_parse_address(text, &(rtk_address){{0}}, problem), RTK_BAD_DATA);
        cr_expect(strstr(problem, size == 253 ? "four numbers" : "too long"), "%s", problem);
    }
}

// Hosts pass addresses to their clients, so the bytes are part of the protocol.
Test(addresses, the_bytes_are_the_same_on_every_platform) {
    cr_expect(same(parsed("192.0.2.1:258"), (rtk_address){{4, 0, 1, 2, 192, 0, 2, 1}}));
    cr_expect(same(parsed("[fe80::9%772]:258"),
                   (rtk_address){{6, 0, 1, 2, 0xfe, 0x80, [19] = 9, 0, 0, 3, 4}}));
}

Test(addresses, an_ipv6_socket_reaches_ipv4_by_a_mapped_address_and_not_the_other_way_round) {
    rtk_address four = parsed("192.0.2.1:258"), six = parsed("[2001:db8::1]:258");
    rt_socket_address system;
    memset(&system, 0xAA, sizeof system);
    cr_assert_eq(rt_to_socket_address(&four, AF_INET6, &system), sizeof system.six);
    const uint8_t mapped[16] = {[10] = 0xff, 0xff, 192, 0, 2, 1};
    cr_expect_arr_eq(&system.six.sin6_addr, mapped, sizeof mapped);
    cr_expect(system.six.sin6_scope_id == 0 && system.six.sin6_flowinfo == 0);
    cr_expect(same(rt_from_socket_address(&system), four));
    cr_expect_eq(rt_to_socket_address(&six, AF_INET, &system), 0);
}

Test(addresses, a_client_listens_on_loopback_only_if_its_server_is_there) {
    static const char *const cases[][2] = {
        {"127.9.9.9:7", "127.0.0.1:0"}, {"192.0.2.1:7", "0.0.0.0:0"}, {"[::1]:7", "[::1]:0"},
        {"[2001:db8::1]:7", "[::]:0"},  {"[7f00::1]:7", "[::]:0"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        rtk_address peer = parsed(cases[i][0]);
        cr_expect(same(rt_address_to_reach(&peer), parsed(cases[i][1])), "%s", cases[i][0]);
    }
}

Test(addresses, a_name_is_resolved) {
    rtk_address address;
    cr_assert_eq(rtk_udp_resolve("localhost:9", &address, problem), RTK_OK, "%s", problem);
    cr_expect(same(address, parsed("127.0.0.1:9")) || same(address, parsed("[::1]:9")));
}

static rtk_udp *server, *client;

static void close_both(void) {
    rtk_udp_close(server);
    rtk_udp_close(client);
}

TestSuite(sockets, .fini = close_both);

static const rtk_address *address_of(const rtk_udp *udp) {
    return &rtk_udp_get_info(udp)->local;
}

static void open_both(const char *where) {
    rtk_udp_desc desc = {sizeof desc, .local = parsed(where)};
    rtk_status status = rtk_udp_open(&desc, &server, problem);
    if (status == RTK_REFUSED && where[0] == '[') {
        cr_log_warn("skipped, as this system has no IPv6 loopback: %s", problem);
        cr_skip_test();
    }
    cr_assert_eq(status, RTK_OK, "%s", problem);
    cr_assert_not(same(*address_of(server), desc.local), "it should have got a port");
    desc = (rtk_udp_desc){sizeof desc, .server = *address_of(server)};
    cr_assert_eq(rtk_udp_open(&desc, &client, problem), RTK_OK, "%s", problem);
}

// A handshake needs both sockets. Returns whether `to` then has a datagram.
static bool service(rtk_udp *from, rtk_udp *to) {
    for (uint64_t waited_us = 0; waited_us < PATIENCE_US; waited_us += 1000) {
        rtk_udp_wait(from, 0);
        if (rtk_udp_wait(to, 1000)) {
            return true;
        }
    }
    return false;
}

static void expect_carried(rtk_udp *from, rtk_udp *to, size_t size, size_t arrives) {
    uint8_t bytes[2 * RTK_MAX_DATAGRAM_BYTES];
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)(i * 7);
    }
    rtk_udp_send(from, address_of(to), (rtk_bytes){bytes, size});
    rtk_address sender;
    rtk_bytes datagram;
    cr_assert(service(from, to) && rtk_udp_receive(to, &sender, &datagram));
    cr_expect(same(sender, *address_of(from)));
    cr_expect(datagram.size == arrives && memcmp(datagram.data, bytes, arrives) == 0);
    cr_expect_not(rtk_udp_wait(to, 1) || rtk_udp_receive(to, &sender, &datagram));
    cr_expect(rtk_udp_get_info(from)->failures == 0 && rtk_udp_get_info(to)->failures == 0);
}

static void expect_both_ways(const char *where) {
    open_both(where);
    expect_carried(client, server, RTK_MAX_DATAGRAM_BYTES, RTK_MAX_DATAGRAM_BYTES);
    expect_carried(server, client, 0, 0);
    expect_carried(server, client, (size_t)2 * RTK_MAX_DATAGRAM_BYTES, RTK_MAX_DATAGRAM_BYTES + 1);
}

Test(sockets, datagrams_go_both_ways_over_ipv4) {
    expect_both_ways("127.0.0.1:0");
}

Test(sockets, datagrams_go_both_ways_over_ipv6) {
    expect_both_ways("[::1]:0");
}

static void ask_at(const char *host) {
    char text[RTK_UDP_ADDRESS_BYTES], local[RTK_UDP_ADDRESS_BYTES];
    rtk_text_set(text, "%s%s", host,
                 strrchr(rtk_udp_format_address(address_of(server), local), ':'));
    rtk_udp_desc desc = {sizeof desc, .server = parsed(text)};
    if (!client) {
        cr_assert_eq(rtk_udp_open(&desc, &client, problem), RTK_OK, "%s", problem);
    }
    rtk_address from;
    rtk_bytes datagram;
    rtk_udp_send(client, &desc.server, (rtk_bytes){0});
    cr_assert(service(client, server) && rtk_udp_receive(server, &from, &datagram), "%s", text);
    rtk_udp_send(server, &from, datagram);
    cr_assert(service(server, client) && rtk_udp_receive(client, &from, &datagram), "%s", text);
    cr_expect(same(from, desc.server), "%s", text);
}

static void open_wildcard(const char *where) {
    rtk_udp_desc desc = {sizeof desc, .local = parsed(where)};
    if (rtk_udp_open(&desc, &server, problem) != RTK_OK ||
        setsockopt(rtk_udp_get_info(server)->descriptor, SOL_SOCKET, SO_BINDTODEVICE, "lo", 3)) {
        cr_log_warn("skipped, as this system can't keep %s to loopback", where);
        cr_skip_test();
    }
}

Test(sockets, udp_reply_address_a_wildcard_for_ipv4_replies_from_where_it_was_reached) {
    open_wildcard("0.0.0.0:0");
    ask_at("127.0.0.2");
    ask_at("127.0.0.3");
    ask_at("127.0.0.2");
}

Test(sockets, udp_reply_address_so_does_a_wildcard_for_both_families) {
    open_wildcard("[::]:0");
    ask_at("127.0.0.2");
    ask_at("127.0.0.3");
    rtk_udp_close(client);
    client = NULL;
    ask_at("[::1]");
}

Test(sockets, a_program_that_only_sends_is_heard) {
    open_both("127.0.0.1:0");
    for (uint64_t waited_us = 0; !rtk_udp_wait(server, 1000); waited_us += 1000) {
        cr_assert_lt(waited_us, PATIENCE_US);
        rtk_udp_send(client, address_of(server), (rtk_bytes){0});
    }
}

Test(sockets, udp_password_new_settings_end_the_sessions_and_bad_ones_change_nothing) {
    open_both("127.0.0.1:0");
    expect_carried(client, server, 1, 1);
    rtk_udp_secret_key key = rtk_udp_generate_key();
    char long_password[RTK_UDP_MAX_PASSWORD_BYTES + 2] = "";
    memset(long_password, 'a', RTK_UDP_MAX_PASSWORD_BYTES + 1);
    const struct {
        rtk_udp_security security;
        rtk_status status;
    } cases[] = {
        {{.struct_size = 0}, RTK_MISUSE},
        {{sizeof(rtk_udp_security), .key = &key, .ticket = ""}, RTK_MISUSE},
        {{sizeof(rtk_udp_security), .ticket = ""}, RTK_BAD_DATA},
        {{sizeof(rtk_udp_security), .password = long_password}, RTK_LIMIT},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_expect_eq(rtk_udp_set_security(server, &cases[i].security, problem), cases[i].status);
    }
    const rtk_udp_peer_info *peer = rtk_udp_get_peer(server, address_of(client));
    cr_expect_arr_eq(&peer->key, &rtk_udp_get_info(client)->key, sizeof peer->key);

    rtk_udp_security security = {sizeof security, .key = &key, .password = long_password + 1};
    cr_assert_eq(rtk_udp_set_security(server, &security, problem), RTK_OK);
    cr_expect_null(rtk_udp_get_peer(server, address_of(client)));
    security = (rtk_udp_security){sizeof security, .password = long_password + 1,
                                  .server_key = &rtk_udp_get_info(server)->key};
    cr_assert_eq(rtk_udp_set_security(client, &security, problem), RTK_OK);
    expect_carried(client, server, 1, 1);
}

Test(keys, text_comes_back_as_the_same_key_and_other_text_is_refused) {
    rtk_udp_secret_key key = rtk_udp_generate_key(), read;
    char digits[RTK_UDP_KEY_TEXT_BYTES], text[100];
    rtk_text_set(text, " %s\r\n", rtk_udp_format_key(key.bytes, digits));
    cr_expect_eq(rtk_udp_parse_key(text, read.bytes, problem), RTK_OK);
    cr_expect_arr_eq(&read, &key, sizeof key);
    static const char *const forms[] = {"%.0s", "%.62s", "%.63s", "%s00", "%sx", "0x%.62s"};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        snprintf(text, sizeof text, forms[i], digits);
        cr_expect_eq(rtk_udp_parse_key(text, read.bytes, problem), RTK_BAD_DATA, "%s", forms[i]);
    }
}

Test(keys, udp_ticket_needs_an_issuer_a_server_an_expiry_and_little_data) {
    rtk_udp_secret_key key = rtk_udp_generate_key();
    rtk_udp_public_key public = rtk_udp_server_key(&key);
    static const uint8_t data[RTK_UDP_MAX_USER_DATA_BYTES + 1];
    char ticket[RTK_UDP_TICKET_BYTES];
    rtk_udp_ticket_desc desc = {sizeof desc, &key, &public, 0, {data, sizeof data}};
    cr_expect_eq(rtk_udp_issue_ticket(&desc, ticket, problem), RTK_MISUSE);
    desc.expires_s = 1;
    cr_expect_eq(rtk_udp_issue_ticket(&desc, ticket, problem), RTK_LIMIT);
    desc.user_data.size--;
    cr_expect_eq(rtk_udp_issue_ticket(&desc, ticket, problem), RTK_OK);
}

Test(sockets, a_port_that_is_taken_is_refused_by_name) {
    open_both("127.0.0.1:0");
    rtk_udp *second;
    rtk_udp_desc desc = {sizeof desc, .local = *address_of(server)};
    cr_expect_eq(rtk_udp_open(&desc, &second, problem), RTK_REFUSED);
    char text[RTK_UDP_ADDRESS_BYTES];
    cr_expect(!second && strstr(problem, rtk_udp_format_address(&desc.local, text)), "%s", problem);
}

Test(sockets, a_descriptor_needs_its_size_and_exactly_one_address) {
    rtk_address loopback = parsed("127.0.0.1:0");
    const rtk_udp_desc *const descs[] = {
        NULL,
        &(rtk_udp_desc){.struct_size = 0, .local = loopback},
        &(rtk_udp_desc){.struct_size = sizeof(rtk_udp_desc)},
        &(rtk_udp_desc){sizeof(rtk_udp_desc), .local = loopback, .server = loopback},
    };
    for (size_t i = 0; i < sizeof descs / sizeof *descs; i++) {
        rtk_udp *udp = (rtk_udp *)problem;
        problem[0] = '\0';
        cr_expect_eq(rtk_udp_open(descs[i], &udp, problem), RTK_MISUSE, "case %zu", i);
        cr_expect(!udp && strstr(problem, "either `local` or `server`"), "case %zu", i);
    }
}

static size_t bytes_held;
static bool is_out_of_memory;

static void *allocate(void *context, size_t size) {
    (void)context;
    bytes_held += is_out_of_memory ? 0 : size;
    return is_out_of_memory ? NULL : malloc(size);
}

static void release(void *context, void *block, size_t size) {
    (void)context;
    bytes_held -= size;
    free(block);
}

static rtk_status open_counted(rtk_address local, rtk_udp **udp) {
    rtk_udp_desc desc = {sizeof desc, .local = local, .allocator = {allocate, release, NULL}};
    return rtk_udp_open(&desc, udp, problem);
}

Test(sockets, closing_releases_the_memory_and_the_descriptor_even_if_that_is_0) {
    close(STDIN_FILENO);
    rtk_udp *udp;
    cr_assert_eq(open_counted(parsed("127.0.0.1:0"), &udp), RTK_OK, "%s", problem);
    cr_expect(bytes_held > 0 && rtk_udp_get_info(udp)->descriptor == 0);
    cr_expect_str_empty(rtk_udp_get_info(udp)->error);
    rtk_udp_close(udp);
    cr_expect(bytes_held == 0 && fcntl(0, F_GETFD) == -1);
}

Test(sockets, running_out_of_descriptors_or_memory_is_explained_and_leaks_nothing) {
    rtk_address loopback = parsed("127.0.0.1:0");
    struct rlimit usual;
    cr_assert_eq(getrlimit(RLIMIT_NOFILE, &usual), 0);
    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max}), 0);
    rtk_udp *udp;
    rtk_status status = open_counted(loopback, &udp);
    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &usual), 0);
    cr_expect(status == RTK_REFUSED && !udp && bytes_held == 0);
    cr_expect(strstr(problem, "can't listen on 127.0.0.1:0: ") && strstr(problem, strerror(EMFILE)),
              "%s", problem);

    is_out_of_memory = true;
    cr_expect_eq(open_counted(loopback, &udp), RTK_NO_MEMORY);
    cr_expect_str_eq(problem, "out of memory");
}

static int option_of(int descriptor, int option) {
    int value = 0;
    cr_assert_eq(getsockopt(descriptor, SOL_SOCKET, option, &value, &(socklen_t){sizeof value}), 0);
    return value;
}

Test(sockets, a_socket_never_blocks_is_not_inherited_and_has_room_for_bursts) {
    open_both("127.0.0.1:0");
    int descriptor = rtk_udp_get_info(server)->descriptor;
    cr_expect(fcntl(descriptor, F_GETFL) & O_NONBLOCK);
    cr_expect(fcntl(descriptor, F_GETFD) & FD_CLOEXEC);

    // The system decides what a request for a mebibyte gets.
    int reference = socket(AF_INET, SOCK_DGRAM, 0);
    cr_assert_geq(reference, 0);
    const int options[] = {SO_RCVBUF, SO_SNDBUF};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        setsockopt(reference, SOL_SOCKET, options[i], &(int){1 << 20}, sizeof(int));
        cr_expect_eq(option_of(descriptor, options[i]), option_of(reference, options[i]));
    }
    close(reference);
}

Test(sockets, what_cannot_be_sent_is_counted_and_explained) {
    open_both("127.0.0.1:0");
    rtk_udp_send(client, &(rtk_address){{0}}, (rtk_bytes){(const uint8_t *)"x", 1});
    const rtk_udp_info *info = rtk_udp_get_info(client);
    cr_expect_eq(info->failures, 1);
    cr_expect_str_eq(info->error, "can't send to none: that is not a UDP address");

    rtk_address six = parsed("[::1]:9");
    rtk_udp_send(client, &six, (rtk_bytes){(const uint8_t *)"x", 1});
    cr_expect_str_eq(info->error, "can't send to [::1]:9: this socket is for IPv4");

    static const uint8_t too_much[1 << 16];
    rtk_udp_send(client, address_of(server), (rtk_bytes){too_much, sizeof too_much});
    cr_expect(strstr(info->error, "can't send to 127.0.0.1:") &&
                  strstr(info->error, strerror(EMSGSIZE)),
              "%s", info->error);
    cr_expect_eq(info->failures, 3);
}

Test(sockets, a_failure_to_receive_is_counted_and_explained) {
    open_both("127.0.0.1:0");
    const rtk_udp_info *info = rtk_udp_get_info(server);
    int ends[2];
    cr_assert(pipe(ends) == 0 && dup2(ends[0], info->descriptor) == info->descriptor);
    cr_expect_not(rtk_udp_receive(server, &(rtk_address){{0}}, &(rtk_bytes){0}));
    cr_expect_eq(info->failures, 1);
    cr_expect(strstr(info->error, "can't receive on 127.0.0.1:") &&
                  strstr(info->error, strerror(ENOTSOCK)),
              "%s", info->error);
    close(ends[0]);
    close(ends[1]);
}

static void declare_nothing(rtk_game *game) {
    RTK_GAME(game, .name = "nothing");
}

Test(sockets, a_pump_gives_the_machine_what_has_arrived_up_to_its_limit) {
    open_both("127.0.0.1:0");
    rtk_game *game;
    rtk_build_desc build = {sizeof build, .declare = declare_nothing};
    cr_assert_eq(rtk_game_build(&build, &game), RTK_OK);
    rtk_machine *machine;
    rtk_machine_desc desc = {sizeof desc, game, .headless = true};
    cr_assert_eq(rtk_machine_create(&desc, &machine), RTK_OK);
    cr_expect_eq(rtk_udp_pump(server, machine, 0), 0);

    expect_carried(client, server, 1, 1);
    // A system with small buffers drops some of these.
    for (int i = 0; i < RTK_UDP_PUMP_DATAGRAMS + 1; i++) {
        rtk_udp_send(client, address_of(server), (rtk_bytes){(const uint8_t *)"x", 1});
    }
    cr_assert(rtk_udp_wait(server, PATIENCE_US));
    uint32_t count = rtk_udp_pump(server, machine, 0);
    cr_expect(count > 0 && count <= RTK_UDP_PUMP_DATAGRAMS, "%u", count);
    cr_expect_eq(rtk_machine_get_info(machine)->datagrams_received, count);
    cr_expect_eq(rtk_udp_get_info(client)->failures, 0);
    rtk_machine_destroy(machine);
    rtk_game_destroy(game);
}

static bool is_cut;

static void send_unless_cut(void *udp, const rtk_address *to, rtk_bytes datagram) {
    if (!is_cut) {
        rtk_udp_send(udp, to, datagram);
    }
}

static void declare_migrating(rtk_game *game) {
    RTK_GAME(game, .name = "migrating", .tick_rate = 10, .host_migration = true);
}

// Loopback delivers a datagram as it is sent, so only the time that is passed in matters.
static void run_both(rtk_machine *machines[2], uint64_t *now_us, uint32_t seconds) {
    for (uint32_t step = 0; step < 20 * seconds; step++) {
        *now_us += 50000;
        for (int i = machines[0] ? 0 : 1; i < 2; i++) {
            rtk_udp_pump(i ? client : server, machines[i], *now_us);
            cr_assert_eq(rtk_machine_update(machines[i], *now_us), RTK_OK);
        }
    }
}

Test(sockets, one_match_is_left_after_minutes_apart_with_a_password_and_a_pinned_key) {
    open_both("127.0.0.1:0");
    rtk_udp_secret_key key = rtk_udp_generate_key();
    rtk_udp_public_key pin = rtk_udp_server_key(&key);
    rtk_udp_security hosting = {sizeof hosting, .key = &key, .password = "open sesame"},
                     joining = {sizeof joining, .server_key = &pin, .password = "open sesame"};
    cr_assert(rtk_udp_set_security(server, &hosting, problem) == RTK_OK &&
              rtk_udp_set_security(client, &joining, problem) == RTK_OK);
    rtk_game *game;
    rtk_build_desc build = {sizeof build, .declare = declare_migrating};
    cr_assert_eq(rtk_game_build(&build, &game), RTK_OK);
    rtk_machine *machines[2];
    for (int i = 0; i < 2; i++) {
        rtk_machine_desc desc = {sizeof desc,
                                 game,
                                 .entropy = 1 + (uint64_t)i,
                                 .send = send_unless_cut,
                                 .context = i ? client : server,
                                 .default_server = *address_of(server)};
        cr_assert_eq(rtk_machine_create(&desc, &machines[i]), RTK_OK);
    }
    uint64_t now_us = 0;
    rtk_machine_host(machines[0], NULL);
    rtk_machine_join(machines[1], NULL);
    run_both(machines, &now_us, 5);

    // First the guest's fork is the one that is behind. Then the host's is, as it is stalled.
    for (int loser = 1; loser >= 0; loser--) {
        is_cut = true;
        run_both((rtk_machine *[]){loser ? machines[0] : NULL, machines[1]}, &now_us, 150);
        cr_assert(rtk_machine_get_info(machines[1])->hosting);
        is_cut = false;
        run_both(machines, &now_us, 10);
        const rtk_machine_info *info = rtk_machine_get_info(machines[loser]);
        cr_expect(info->state == RTK_PLAYING && !info->hosting && info->merges == 1, "%d", loser);
        cr_expect(rtk_machine_get_info(machines[!loser])->hosting);
    }
    rtk_machine_destroy(machines[0]);
    rtk_machine_destroy(machines[1]);
    rtk_game_destroy(game);
}

static char account[16];

static rtk_join_decision note_account(const rtk_join_request_info *request,
                                      rtk_join_answer *answer) {
    (void)answer;
    rtk_text_set(account, "%.*s", (int)request->ticket_size, (const char *)request->ticket);
    return RTK_JOIN_APPROVED;
}

// Returns the client's ending, once it plays or has been refused.
static rtk_ending join_by_pump(rtk_machine *host, rtk_machine *guest, uint64_t *now_us) {
    rtk_machine_join(guest, &(rtk_join_desc){sizeof(rtk_join_desc), .server = *address_of(server)});
    for (rtk_state state = RTK_CONNECTING; state != RTK_PLAYING && state != RTK_IDLE;
         state = rtk_machine_get_info(guest)->state) {
        *now_us += 1000;
        rtk_udp_pump(server, host, *now_us);
        rtk_machine_update(host, *now_us);
        rtk_udp_wait(client, 1000);
        rtk_udp_pump(client, guest, *now_us);
        rtk_machine_update(guest, *now_us);
    }
    return rtk_machine_get_info(guest)->ending;
}

Test(sockets, udp_ticket_a_refused_machine_can_get_one_and_the_approver_reads_its_data) {
    open_both("127.0.0.1:0");
    rtk_udp_secret_key secret = rtk_udp_generate_key();
    rtk_udp_public_key issuer = rtk_udp_issuer_key(&secret);
    rtk_udp_security security = {sizeof security, .ticket_issuer = &issuer};
    cr_assert_eq(rtk_udp_set_security(server, &security, problem), RTK_OK);
    rtk_game *game;
    rtk_build_desc build = {sizeof build, .declare = declare_nothing};
    cr_assert_eq(rtk_game_build(&build, &game), RTK_OK);
    rtk_machine *host, *guest;
    rtk_machine_desc desc = {sizeof desc, game, .entropy = 1, .send = rtk_udp_send,
                             .context = server};
    cr_assert_eq(rtk_machine_create(&desc, &host), RTK_OK);
    desc.entropy = 2;
    desc.context = client;
    cr_assert_eq(rtk_machine_create(&desc, &guest), RTK_OK);
    rtk_machine_host(host, &(rtk_hosting_desc){sizeof(rtk_hosting_desc), .dedicated = true});
    rtk_machine_set_approver(host, note_account, NULL);
    uint64_t now_us = 0;
    cr_expect_eq(join_by_pump(host, guest, &now_us), RTK_ENDED_BAD_TICKET);

    char ticket[RTK_UDP_TICKET_BYTES];
    rtk_udp_ticket_desc terms = {sizeof terms,
                                 &secret,
                                 &rtk_udp_get_info(server)->key,
                                 UINT64_MAX,
                                 {(const uint8_t *)"ann", 3}};
    cr_assert_eq(rtk_udp_issue_ticket(&terms, ticket, problem), RTK_OK);
    security = (rtk_udp_security){sizeof security, .ticket = ticket};
    cr_assert_eq(rtk_udp_set_security(client, &security, problem), RTK_OK);
    cr_expect_eq(join_by_pump(host, guest, &now_us), RTK_NOT_ENDED);
    cr_expect_str_eq(account, "ann");
    rtk_machine_destroy(guest);
    rtk_machine_destroy(host);
    rtk_game_destroy(game);
}
