#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "cmd/wsnctl/connection.h"

static int run(const ctl_command *command, char **arguments)
{
    g_auto(ctl_connection) connection;
    ctl_connection_init(&connection);
    g_auto(GStrv) operands =
        ctl_parse(command, arguments, (const GOptionEntry *[]){ connection.entries, NULL }, 1, 2);
    if (!operands)
        return CTL_MISUSED;

    wsn_error err;
    g_autoptr(GString) xml = NULL;
    g_autoptr(wsn_broker) broker = NULL;
    wsn_message_id id;
    if (ctl_connect(&connection, (wsn_options){ 0 }, &broker, &err) ||
        ctl_read_input(operands[1], &xml, &err) ||
        wsn_publish(broker, operands[0], xml->str, xml->len, &id, &err))
        return ctl_fail(&err);
    if (*id.text)
        puts(id.text);
    return CTL_OK;
}

const ctl_command ctl_publish = {
    "publish",
    "TOPIC [FILE]",
    "Publish the XML in a file or on standard input, and print the message's id",
    "  echo '<hello/>' | wsnctl publish news\n"
    "  wsnctl publish '{urn:example:plant}boiler/temperature' reading.xml --url http://broker:8084",
    run,
};
