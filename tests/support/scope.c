#include "support/scope.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SHOWN_BYTES = 3000
};

typedef struct {
    void *object;
    GDestroyNotify release;
} kept;

/* Check runs each test in a process of its own, so these belong to one test. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GArray *running, *resting;
static GPtrArray *shown_files;

static bool take_last(kept *item)
{
    pthread_mutex_lock(&lock);
    GArray *list = running->len ? running : resting;
    bool found = list->len > 0;
    if (found) {
        *item = g_array_index(list, kept, list->len - 1);
        g_array_set_size(list, list->len - 1);
    }
    pthread_mutex_unlock(&lock);
    return found;
}

static void end_scope(void)
{
    for (kept item; take_last(&item);)
        item.release(item.object);
}

static void lock_scope(void)
{
    pthread_mutex_lock(&lock);
    if (running)
        return;
    running = g_array_new(false, false, sizeof(kept));
    resting = g_array_new(false, false, sizeof(kept));
    shown_files = g_ptr_array_new_with_free_func(g_free);
    atexit(end_scope);
}

static void *keep_in(GArray **list, kept item)
{
    lock_scope();
    g_array_append_val(*list, item);
    pthread_mutex_unlock(&lock);
    return item.object;
}

void *test_keep(void *object, GDestroyNotify release)
{
    return keep_in(&resting, (kept){ object, release });
}

void *test_keep_running(void *object, GDestroyNotify stop)
{
    return keep_in(&running, (kept){ object, stop });
}

const char *test_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return test_keep(text, g_free);
}

const char *test_replace(const char *text, const char *old, const char *replacement)
{
    g_auto(GStrv) pieces = g_strsplit(text, old, -1);
    return test_keep(g_strjoinv(replacement, pieces), g_free);
}

const char *test_repeat(const char *piece, size_t times)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < times; i++)
        g_string_append(text, piece);
    return test_keep(g_string_free(text, false), g_free);
}

size_t test_count(const char *text, const char *piece)
{
    size_t count = 0;
    for (; (text = strstr(text, piece)); text += strlen(piece))
        count++;
    return count;
}

const char *test_read(const char *path)
{
    char *text;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        test_fail("cannot read %s", path);
    return test_keep(text, g_free);
}

void test_write(const char *path, const char *bytes, ssize_t size)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    size_t wanted = size < 0 ? strlen(bytes) : (size_t)size;
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (write(file, bytes, wanted) != (ssize_t)wanted || close(file) != 0)
        test_fail("cannot write %s", path);
}

int64_t test_now_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

void test_sleep_ms(int64_t duration_ms)
{
    g_usleep((gulong)duration_ms * 1000);
}

bool test_wait_more(int64_t since_ms)
{
    int64_t waited_ms = test_now_ms() - since_ms;
    test_sleep_ms(CLAMP(waited_ms / 8, 2, 100));
    return waited_ms < TEST_PATIENCE_MS;
}

void test_show_on_failure(const char *path)
{
    lock_scope();
    g_ptr_array_add(shown_files, g_strdup(path));
    pthread_mutex_unlock(&lock);
}

static void show_end_of(const char *path)
{
    g_autofree char *text = NULL;
    size_t size = 0;
    if (g_file_get_contents(path, &text, &size, NULL) && size > 0)
        fprintf(stderr, "--- %s\n%s\n", strrchr(path, '/') + 1,
                text + size - MIN(size, SHOWN_BYTES));
}

void test_fail_at(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    fprintf(stderr, "\n=== %s\n%.*s\n", tcase_name(), 3 * SHOWN_BYTES, text);
    lock_scope();
    for (guint i = shown_files->len - MIN(shown_files->len, 3); i < shown_files->len; i++)
        show_end_of(shown_files->pdata[i]);
    pthread_mutex_unlock(&lock);
    _ck_assert_failed(file, line, "", "%.*s", (int)MIN(strcspn(text, "\n"), 500), text);
    abort();
}

void assert_contains_at(const char *file, int line, const char *text, const char *piece,
                        bool wanted)
{
    if (!text)
        test_fail_at(file, line, "there is no text in which to look for \"%s\"", piece);
    if ((strstr(text, piece) != NULL) != wanted)
        test_fail_at(file, line, "\"%s\" is %s:\n%s", piece, wanted ? "missing" : "present", text);
}
