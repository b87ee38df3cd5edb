#include "base/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns an errno. A folder's name is in its parent, so that is what needs the sync. */
static int make(const char *path)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_file_test(path, G_FILE_TEST_IS_DIR) ? 0 : ENOTDIR;
    g_autofree char *parent = g_path_get_dirname(path);
    int failure = make(parent);
    if (failure)
        return failure;
    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        return errno;

    /* One may have the right to write in a folder that one cannot open. */
    int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    failure = fsync(fd) == 0 ? 0 : errno;
    close(fd);
    return failure;
}

wsn_status wsn_folder_make(const char *path, wsn_error *err)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    int failure = make(absolute);
    if (failure)
        return wsn_fail(err, WSN_BAD_CONFIG,
                        "the data folder %s cannot be made: %s; name another with --data", path,
                        g_strerror(failure));
    return WSN_OK;
}
