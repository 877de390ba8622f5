/* A program for LTTng's pthread and libc wrappers. Its argument is the bug to plant. */

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TURNS = 200, TURNS_FOR_A_LEAK = 5, HEADER_BYTES = 48 };

static pthread_mutex_t files = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t settings = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t each_holds_one;
static void *headers[TURNS];
static const char *bug;

static int has_bug(const char *name)
{
	return strcmp(bug, name) == 0;
}

static void take_both(pthread_mutex_t *outer, pthread_mutex_t *inner)
{
	pthread_mutex_lock(outer);
	if (has_bug("deadlock"))
		pthread_barrier_wait(&each_holds_one);
	pthread_mutex_lock(inner);
	pthread_mutex_unlock(inner);
	pthread_mutex_unlock(outer);
}

static void *new_header(void)
{
	return calloc(2, HEADER_BYTES / 2);
}

static void *store(void *result)
{
	for (int turn = 0; turn < TURNS; turn++) {
		headers[turn] = new_header();
		take_both(&files, &settings);
		if (!has_bug("leak") || turn % TURNS_FOR_A_LEAK != 0)
			free(headers[turn]);
		/* With no period, a busy machine makes nothing late. */
		usleep(1000 + turn * 7919 % 6000);
	}
	return result;
}

static void *configure(void *result)
{
	if (has_bug("deadlock") || has_bug("lock-order"))
		take_both(&settings, &files);
	else
		take_both(&files, &settings);
	return result;
}

int main(int count, char **arguments)
{
	pthread_t storing, configuring;

	bug = count > 1 ? arguments[1] : "none";
	pthread_barrier_init(&each_holds_one, NULL, 2);
	pthread_create(&storing, NULL, store, NULL);
	if (!has_bug("deadlock"))
		pthread_join(storing, NULL);
	pthread_create(&configuring, NULL, configure, NULL);
	if (has_bug("deadlock"))
		sleep(1);
	else
		pthread_join(configuring, NULL);
	free(new_header());
	_exit(0);
}
