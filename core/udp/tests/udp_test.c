// Addresses, and sockets that these tests open on loopback.
#include <retick/udp.h>

#include <criterion/criterion.h>
#include <string.h>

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

static void expect_carried(rtk_udp *from, rtk_udp *to, size_t size, size_t arrives) {
    uint8_t bytes[2 * RTK_MAX_DATAGRAM_BYTES];
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)(i * 7);
    }
    rtk_udp_send(from, address_of(to), (rtk_bytes){bytes, size});
    rtk_address sender;
    rtk_bytes datagram;
    cr_assert(rtk_udp_wait(to, PATIENCE_US) && rtk_udp_receive(to, &sender, &datagram));
    cr_expect(same(sender, *address_of(from)));
    cr_expect(datagram.size == arrives && memcmp(datagram.data, bytes, arrives) == 0);
    cr_expect_not(rtk_udp_wait(to, 1) || rtk_udp_receive(to, &sender, &datagram));
    cr_expect_eq(rtk_udp_get_info(to)->failures, 0);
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

Test(sockets, a_port_that_is_taken_is_refused_by_name) {
    open_both("127.0.0.1:0");
    rtk_udp *second;
    rtk_udp_desc desc = {sizeof desc, .local = *address_of(server)};
    cr_expect_eq(rtk_udp_open(&desc, &second, problem), RTK_REFUSED);
    char text[RTK_UDP_ADDRESS_BYTES];
    cr_expect(!second && strstr(problem, rtk_udp_format_address(&desc.local, text)), "%s", problem);
    desc.server = desc.local;
    cr_expect_eq(rtk_udp_open(&desc, &second, problem), RTK_MISUSE);
    cr_expect_eq(rtk_udp_open(NULL, &second, problem), RTK_MISUSE);
}

Test(sockets, what_cannot_be_sent_is_counted_and_explained) {
    open_both("127.0.0.1:0");
    rtk_udp_send(client, &(rtk_address){{0}}, (rtk_bytes){(const uint8_t *)"x", 1});
    const rtk_udp_info *info = rtk_udp_get_info(client);
    cr_expect_eq(info->failures, 1);
    cr_expect_str_eq(info->error, "can't send to none: that is not a UDP address");
}
