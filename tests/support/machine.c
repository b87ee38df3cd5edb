#include "support/machine.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static shim_controls *map_controls(const char *path)
{
    test_write(path, (const char *)&(shim_controls){ 0 }, sizeof(shim_controls));
    int file = open(path, O_RDWR | O_CLOEXEC);
    void *controls = mmap(NULL, sizeof(shim_controls), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    ck_assert(controls != MAP_FAILED);
    return controls;
}

test_machine *machine_under(test_daemon *daemon)
{
    test_machine *machine = test_keep(g_new0(test_machine, 1), g_free);
    machine->daemon = daemon;
    machine->state = test_keep(test_folder(), g_free);
    machine->controls = map_controls(test_text("%s/" SHIM_CONTROLS_FILE, machine->state));

    g_autofree char *library = test_build_path("tests/shim.so");
    const char *asan = g_getenv("ASAN_OPTIONS");
    daemon_setenv(daemon, "LD_PRELOAD", library);
    daemon_setenv(daemon, "ASAN_OPTIONS",
                  test_text("%s:verify_asan_link_order=0", asan ? asan : ""));
    daemon_setenv(daemon, SHIM_DATA_VARIABLE, test_keep(realpath(daemon->data, NULL), free));
    daemon_setenv(daemon, SHIM_STATE_VARIABLE, machine->state);
    return machine;
}

void machine_set_free_bytes(test_machine *machine, int64_t free_bytes)
{
    machine->controls->free_bytes = free_bytes;
    machine->controls->is_short_of_space = true;
}

void machine_repair(test_machine *machine)
{
    machine->controls->is_short_of_space = false;
    machine->controls->write_error = 0;
    machine->controls->sync_error = 0;
}

/* Empty if there is no such file. */
static GByteArray *read_bytes(const char *path)
{
    char *bytes = NULL;
    size_t size = 0;
    g_file_get_contents(path, &bytes, &size, NULL);
    return g_byte_array_new_take((guint8 *)bytes, size);
}

static void copy_page(GByteArray *disk, const GByteArray *cache, size_t at)
{
    static const guint8 hole[SHIM_PAGE_BYTES];
    size_t end = MIN(at + SHIM_PAGE_BYTES, cache->len);
    while (disk->len < end)
        g_byte_array_append(disk, hole, (guint)MIN(sizeof hole, end - disk->len));
    memcpy(disk->data + at, cache->data + at, end - at);
}

static void save_lucky_pages(GByteArray *disk, const char *cache_path, const char *dirty_path,
                             GRand *luck)
{
    g_autoptr(GByteArray) cache = read_bytes(cache_path);
    g_autoptr(GByteArray) dirty = read_bytes(dirty_path);
    const shim_range *ranges = (const shim_range *)dirty->data;
    for (size_t i = 0; i < dirty->len / sizeof *ranges; i++)
        for (int64_t at = ranges[i].start; at < MIN(ranges[i].end, cache->len);
             at += SHIM_PAGE_BYTES)
            if (g_rand_boolean(luck))
                copy_page(disk, cache, (size_t)at);
}

static void revert_file(const test_machine *machine, const char *name, GRand *luck)
{
    const char *path = test_text("%s/%s", machine->daemon->data, name);
    const char *durable_path = test_text("%s/%s" SHIM_DURABLE_SUFFIX, machine->state, name);
    const char *dirty_path = test_text("%s/%s" SHIM_DIRTY_SUFFIX, machine->state, name);
    g_autoptr(GByteArray) disk = read_bytes(durable_path);
    if (luck)
        save_lucky_pages(disk, path, dirty_path, luck);
    test_write(path, (const char *)disk->data, disk->len);
    test_write(durable_path, (const char *)disk->data, disk->len);
    unlink(dirty_path);
}

void machine_cut_power(test_machine *machine, GRand *luck)
{
    daemon_kill(machine->daemon);
    g_autoptr(GDir) folder = g_dir_open(machine->daemon->data, 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));)
        revert_file(machine, name, luck);
}
