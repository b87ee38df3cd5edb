/* publisher URL TOPIC XML: publishes one message at a running broker. */
#include <stdio.h>
#include <string.h>
#include <wsn.h>

int main(int argc, char **argv)
{
    wsn_broker *broker = NULL;
    wsn_error err = { .text = "usage: publisher URL TOPIC XML" };
    bool failed = argc != 4 || wsn_open(argv[1], NULL, &broker, &err) ||
                  wsn_publish(broker, argv[2], argv[3], strlen(argv[3]), NULL, &err);
    puts(failed ? err.text : "published");
    wsn_close(broker);
    return failed;
}
