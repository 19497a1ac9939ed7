/*
 * Git saves its config by renaming config.lock over it, which the kernel
 * refuses for a mount point. Loaded into git, this writes the content in place
 * instead. It is a convenience and no guard: without it, that write fails.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

static int is_config(const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;

	return !strcmp(name, "config") || !strcmp(name, "config.worktree");
}

static int copy_in_place(const char *from, const char *to)
{
	int in = open(from, O_RDONLY | O_CLOEXEC), out = open(to, O_WRONLY | O_CLOEXEC);
	off_t size = 0;
	ssize_t sent;

	while ((sent = sendfile(out, in, &size, 1 << 30)) > 0)
		;
	if (sent == 0)
		sent = ftruncate(out, size);
	close(in);
	close(out);
	return sent;
}

int rename(const char *from, const char *to)
{
	if (renameat(AT_FDCWD, from, AT_FDCWD, to) == 0)
		return 0;
	if (errno != EBUSY || !is_config(to))
		return -1;
	if (copy_in_place(from, to) == 0)
		return unlink(from);
	errno = EBUSY;
	return -1;
}
