/* A disk that fills up, fails, and knows what would survive a power cut.
 *
 * The real files play the page cache. A sync copies their dirty pages to the durable copies. A
 * sync that fails forgets those pages without writing them, as Linux does. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "torture/shim/controls.h"

shim_controls *shim;
static const char *data_folder, *state_folder;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct {
    char text[PATH_MAX];
} path;

static path state_path(const char *name, const char *suffix)
{
    path result;
    snprintf(result.text, sizeof result.text, "%s/%s%s", state_folder, name, suffix);
    return result;
}

static int open_state(const char *name, const char *suffix, int flags)
{
    int file = open(state_path(name, suffix).text, O_RDWR | O_CREAT | O_CLOEXEC | flags, 0600);
    if (file < 0)
        abort();
    return file;
}

__attribute__((constructor)) static void set_up(void)
{
    data_folder = getenv(SHIM_DATA_VARIABLE);
    state_folder = getenv(SHIM_STATE_VARIABLE);
    int file = open_state(SHIM_CONTROLS_FILE, "", 0);
    shim = mmap(NULL, sizeof *shim, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
}

/* The name within the data folder, or NULL for a file elsewhere. */
static const char *name_at(const char *file)
{
    size_t length = shim ? strlen(data_folder) : 0;
    bool is_inside = shim && strncmp(file, data_folder, length) == 0 && file[length] == '/';
    return is_inside ? file + length + 1 : NULL;
}

static const char *name_of(int file, path *buffer)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    ssize_t length = readlink(link, buffer->text, sizeof buffer->text - 1);
    buffer->text[length < 0 ? 0 : length] = '\0';
    return name_at(buffer->text);
}

static int64_t size_of(int file)
{
    struct stat info;
    return fstat(file, &info) == 0 ? info.st_size : 0;
}

static int fail_with(int error)
{
    shim->failure_count++;
    errno = error;
    return -1;
}

static bool take_space(int64_t bytes)
{
    if (bytes <= 0 || !shim->is_short_of_space)
        return true;
    if (bytes > shim->free_bytes)
        return false;
    shim->free_bytes -= bytes;
    return true;
}

static void mark_dirty(const char *name, int64_t start, int64_t end)
{
    shim_range pages = { start - start % SHIM_PAGE_BYTES, end };
    int list = open_state(name, SHIM_DIRTY_SUFFIX, O_APPEND);
    if (write(list, &pages, sizeof pages) != sizeof pages)
        abort();
    close(list);
}

static void make_durable(int file, const char *name, int list)
{
    int durable = open_state(name, SHIM_DURABLE_SUFFIX, 0);
    char page[SHIM_PAGE_BYTES];
    for (shim_range range; read(list, &range, sizeof range) == sizeof range;)
        for (int64_t at = range.start; at < range.end; at += SHIM_PAGE_BYTES) {
            ssize_t size = pread(file, page, sizeof page, at);
            if (size < 0 || syscall(SYS_pwrite64, durable, page, size, at) != size)
                abort();
        }
    if (ftruncate(durable, size_of(file)) != 0)
        abort();
    close(durable);
}

static int sync_file(int file, long system_call)
{
    path buffer;
    const char *name = name_of(file, &buffer);
    if (name && shim->ignores_syncs)
        return 0;
    /* The real one comes first, so that a kill can fall within it. */
    int result = (int)syscall(system_call, file);
    if (!name || result != 0)
        return result;

    pthread_mutex_lock(&lock);
    int error = shim->sync_error, list = open_state(name, SHIM_DIRTY_SUFFIX, 0);
    if (!error)
        make_durable(file, name, list);
    if (ftruncate(list, 0) != 0)
        abort();
    close(list);
    pthread_mutex_unlock(&lock);
    return error ? fail_with(error) : 0;
}

ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset)
{
    path buffer;
    const char *name = name_of(file, &buffer);
    if (!name)
        return syscall(SYS_pwrite64, file, bytes, size, offset);
    int error = shim->write_error;
    int64_t end = offset + (int64_t)size;
    if (error || !take_space(end - size_of(file)))
        return fail_with(error ? error : ENOSPC);

    pthread_mutex_lock(&lock);
    mark_dirty(name, offset, end);
    ssize_t written = syscall(SYS_pwrite64, file, bytes, size, offset);
    pthread_mutex_unlock(&lock);
    return written;
}

ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset)
{
    return pwrite64(file, bytes, size, offset);
}

int fsync(int file)
{
    return sync_file(file, SYS_fsync);
}

int fdatasync(int file)
{
    return sync_file(file, SYS_fdatasync);
}

int unlink(const char *file)
{
    const char *name = name_at(file);
    if (name) {
        unlinkat(AT_FDCWD, state_path(name, SHIM_DURABLE_SUFFIX).text, 0);
        unlinkat(AT_FDCWD, state_path(name, SHIM_DIRTY_SUFFIX).text, 0);
    }
    return unlinkat(AT_FDCWD, file, 0);
}

int statvfs(const char *restrict file, struct statvfs *restrict disk)
{
    int result = statvfs64(file, (struct statvfs64 *)disk);
    if (result == 0 && shim->is_short_of_space)
        disk->f_bavail = disk->f_bfree = (fsblkcnt_t)shim->free_bytes / disk->f_frsize;
    return result;
}
