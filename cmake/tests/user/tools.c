// Calls the two other libraries, and opens no socket.
#include <retick/netsim.h>
#include <retick/udp.h>

int main(void) {
    rtk_netsim_link link = {.struct_size = sizeof link};
    rtk_netsim_error error;
    rtk_address address;
    char problem[RTK_PROBLEM_BYTES];
    bool ok = rtk_netsim_parse_link("delay 80ms 20ms loss 25%", &link, &error) &&
              rtk_udp_parse_address("127.0.0.1:7777", &address, problem) == RTK_OK;
    return ok ? 0 : 1;
}
