#include "binding/destination.h"
#include "http/address.h"
#include "support/suite.h"

static const struct {
    const char *given, *asked, *mended;
} mendings[] = {
    { "", "http://cam.example/events", "http://cam.example/events" },
    { "sub/1", "http://cam.example/onvif/events", "http://cam.example/onvif/sub/1" },
    { "http://192.0.2.5/s?i=%2F", "https://cam.example:8443/e",
      "https://cam.example:8443/s?i=%2F" },
    { "http://0.0.0.0:80/s", "http://[2001:db8::1]:81/e", "http://[2001:db8::1]:81/s" },
    { "http://192.0.2.5:1024/s", "http://192.0.2.5/e", "http://192.0.2.5:1024/s" },
    { "http://other.example/s", "http://u:p@cam.example/e", "http://other.example/s" },
    { "http://CAM.example:80/s", "http://u:p@cam.example/e", "http://u:p@cam.example/s" },
    { "dsb://engine/service", "http://bus.example/e", "http://bus.example/e" },
    { "file:///etc/passwd", "http://bus.example/e", "http://bus.example/e" },
};

START_TEST(a_peers_address_is_mended)
{
    g_autofree char *mended = wsn_address_mend(mendings[_i].given, mendings[_i].asked);
    ck_assert_str_eq(mended, mendings[_i].mended);
}
END_TEST

static const struct {
    const char *given, *asked, *mended;
    bool was_on_device;
} device_mendings[] = {
    { "http://cam.example:1024/s", "http://cam.example/e", "http://cam.example:1024/s", true },
    { "https://cam.example/s", "http://cam.example/e", "https://cam.example/s", true },
    { "http://cam.example:80/s", "https://cam.example/e", "https://cam.example/s", false },
    { "http://other.example/s", "http://cam.example:81/e", "http://cam.example:81/s", false },
    { "http://cam.example@b.example/s", "http://cam.example/e", "http://cam.example/s", false },
};

START_TEST(a_camera_cannot_send_its_credentials_elsewhere)
{
    const char *given = device_mendings[_i].given, *asked = device_mendings[_i].asked;
    g_autofree char *mended = wsn_address_mend_on_device(given, asked);
    ck_assert_str_eq(mended, device_mendings[_i].mended);
    ck_assert(wsn_address_same_device(asked, given) == device_mendings[_i].was_on_device);
}
END_TEST

static const struct {
    const char *address;
    wsn_origin origin;
    bool is_found;
} lookups[] = {
    { "https://a.example/in", WSN_FROM_FILE, true },
    { "HTTPS://A.example:443/moved", WSN_FROM_FILE, true },
    { "http://a.example:443/in", WSN_FROM_FILE, false },
    { "https://a.example:8443/in", WSN_FROM_FILE, false },
    { "https://a.example@b.example/in", WSN_FROM_FILE, false },
    { "https://a.example.b.example/in", WSN_FROM_FILE, false },
    { "https://a.example/in", WSN_FROM_HOST, false },
    { "https://a.example/in", WSN_FROM_CLIENT, false },
};

START_TEST(credentials_are_for_one_entry_and_host)
{
    g_autoptr(wsn_destinations) all = wsn_destinations_new();
    wsn_resource resource = { .name = "a", .peer.address = "https://a.example/in" };
    wsn_destinations_add(all, &resource, &(wsn_destination){ .user = "ann" });

    resource.origin = lookups[_i].origin;
    resource.peer.address = (char *)lookups[_i].address;
    g_autoptr(wsn_destination) found = wsn_destinations_find(all, &resource);
    ck_assert_msg((found != NULL) == lookups[_i].is_found, "%s", lookups[_i].address);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("binding_address");
    TCase *tc = test_case(suite, "addresses");
    ADD_TABLE_TEST(tc, a_peers_address_is_mended, mendings);
    ADD_TABLE_TEST(tc, a_camera_cannot_send_its_credentials_elsewhere, device_mendings);
    ADD_TABLE_TEST(tc, credentials_are_for_one_entry_and_host, lookups);
    return suite;
}
