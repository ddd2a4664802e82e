// Calls each of the libraries, and opens no socket.
#include <retick/netsim.h>
#include <retick/udp.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    rtk_netsim_link link = {.struct_size = sizeof link};
    rtk_netsim_error error;
    rtk_address address;
    char problem[RTK_PROBLEM_BYTES];
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", RTK_VERSION_MAJOR, RTK_VERSION_MINOR,
             RTK_VERSION_PATCH);
    rtk_udp_secret_key key = rtk_udp_generate_key();
    rtk_udp_wipe(&key, sizeof key);
    bool ok = strcmp(rtk_version(), version) == 0 &&
              rtk_netsim_parse_link("delay 80ms 20ms loss 25%", &link, &error) &&
              rtk_udp_parse_address("127.0.0.1:7777", &address, problem) == RTK_OK;
    return ok ? 0 : 1;
}
