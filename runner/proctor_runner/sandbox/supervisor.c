/* The first process of every sandbox: `supervisor NAME` runs what the runner sends on the abstract socket NAME.
 *
 * It is linked statically, so it needs nothing from the image. It connects before any of the task's code has run,
 * and the runner takes one connection only, so nothing in the sandbox can speak in its name.
 * supervisor.py is the other end.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RUN = 1, KILL = 2, STARTED = 3, EXITED = 4 };
enum { STDIO_FILES = 3, RUN_FILES = 4, MAX_COMMANDS = 1024, CANNOT_RUN = 126, NOT_FOUND = 127 };

/* RUN carries four files: stdin, stdout, stderr and the request. KILL's value is a pid as kill(2) reads it.
 * STARTED's is the pid, or -errno. EXITED's is the exit code as a shell gives it. */
struct message {
    int32_t kind, id, value;
};

static struct {
    pid_t pid;
    int32_t id;
} commands[MAX_COMMANDS];
static int runner;

static void tell(int32_t kind, int32_t id, int32_t value) {
    struct message message = {kind, id, value};
    send(runner, &message, sizeof message, MSG_NOSIGNAL);
}

static _Noreturn void fail(const char *what, int code) {
    fprintf(stderr, "proctor: %s: %s\n", what, strerror(errno));
    _exit(code);
}

/* A request is strings that each end in NUL: uid, gid, directory, then four lists that each start with their
 * length: groups, capabilities to drop, arguments and environment. */
static char *take(char **cursor) {
    char *text = *cursor;
    *cursor += strlen(text) + 1;
    return text;
}

static size_t take_number(char **cursor) { return strtoul(take(cursor), NULL, 10); }

static char **take_list(char **cursor) {
    size_t length = take_number(cursor);
    char **list = calloc(length + 1, sizeof *list);
    if (!list) fail("memory", CANNOT_RUN);
    for (size_t i = 0; i < length; i++) list[i] = take(cursor);
    return list;
}

static _Noreturn void become_command(const int *files) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    for (int i = 0; i < STDIO_FILES; i++) dup2(files[i], i);

    struct stat request;
    if (fstat(files[STDIO_FILES], &request)) fail("request", CANNOT_RUN);
    char *cursor = mmap(NULL, request.st_size, PROT_READ, MAP_PRIVATE, files[STDIO_FILES], 0);
    if (cursor == MAP_FAILED) fail("request", CANNOT_RUN);
    uid_t uid = take_number(&cursor);
    gid_t gid = take_number(&cursor);
    char *directory = take(&cursor);
    size_t group_count = take_number(&cursor);
    gid_t groups[group_count + 1];
    for (size_t i = 0; i < group_count; i++) groups[i] = take_number(&cursor);
    for (size_t left = take_number(&cursor); left; left--)
        if (prctl(PR_CAPBSET_DROP, take_number(&cursor))) fail("dropping a capability", CANNOT_RUN);
    char **arguments = take_list(&cursor);
    environ = take_list(&cursor);

    /* Otherwise only root could open /dev/stdout. */
    for (int i = 0; i < STDIO_FILES; i++)
        if (fchown(i, uid, gid)) continue;
    if (chdir(directory)) fail(directory, CANNOT_RUN);
    if (setgroups(group_count, groups) || setgid(gid) || setuid(uid)) fail("changing user", CANNOT_RUN);
    execvp(arguments[0], arguments);
    fail(arguments[0], errno == ENOENT ? NOT_FOUND : CANNOT_RUN);
}

static int32_t start(int32_t id, const int *files) {
    for (int slot = 0; slot < MAX_COMMANDS; slot++) {
        if (commands[slot].pid) continue;
        pid_t pid = fork();
        if (pid < 0) return -errno;
        if (pid == 0) become_command(files);
        commands[slot].pid = pid;
        commands[slot].id = id;
        return pid;
    }
    return -EAGAIN;
}

static void reap(void) {
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        for (int slot = 0; slot < MAX_COMMANDS; slot++)
            if (commands[slot].pid == pid) {
                commands[slot].pid = 0;
                tell(EXITED, commands[slot].id, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
            }
}

/* Returns 0 once the runner has hung up. */
static int serve_one(void) {
    struct message message;
    int files[RUN_FILES];
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof files)];
    } control;
    struct iovec data = {&message, sizeof message};
    struct msghdr packet = {.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    if (recvmsg(runner, &packet, MSG_CMSG_CLOEXEC) != sizeof message) return 0;

    if (message.kind == KILL) {
        kill(message.value, SIGKILL);
    } else if (packet.msg_controllen && control.header.cmsg_len == CMSG_LEN(sizeof files)) {
        memcpy(files, CMSG_DATA(&control.header), sizeof files);
        tell(STARTED, message.id, start(message.id, files));
        for (int i = 0; i < RUN_FILES; i++) close(files[i]);
    } else {
        tell(STARTED, message.id, -EMFILE);
    }
    return 1;
}

static void connect_to_runner(const char *name) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path + 1, name, sizeof address.sun_path - 2);
    socklen_t length = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1);
    runner = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (runner < 0) fail("socket", 1);
    while (connect(runner, (struct sockaddr *)&address, length)) usleep(20000);
}

static void leave(int signal_number) { _exit(128 + signal_number); }

int main(int argc, char **argv) {
    /* It ends by killing every process that it can see. */
    if (argc != 2 || getpid() != 1) {
        fputs("usage: supervisor NAME, as the first process of a container\n", stderr);
        return 2;
    }
    /* Keeps the sandbox's root out of this process's memory and files. */
    prctl(PR_SET_DUMPABLE, 0);
    umask(022);

    /* Process 1 gets only the signals that it handles. Once connected it outlasts SIGTERM, so that the runner can
     * still fetch the logs of a Pod that is being deleted. */
    signal(SIGTERM, leave);
    connect_to_runner(argv[1]);
    signal(SIGTERM, SIG_DFL);

    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, NULL);
    struct pollfd waiting[] = {{runner, POLLIN, 0}, {signalfd(-1, &child_ended, SFD_CLOEXEC), POLLIN, 0}};
    for (;;) {
        struct signalfd_siginfo signal_info;
        if (poll(waiting, 2, -1) < 0) {
            if (errno == EINTR) continue;
            break; /* Root in the sandbox can bring this about, by lowering our limits. */
        }
        if (waiting[1].revents && read(waiting[1].fd, &signal_info, sizeof signal_info) > 0) reap();
        if (waiting[0].revents && !serve_one()) break;
    }
    /* The socket closes only after this, which tells the runner that nothing is left running. */
    kill(-1, SIGKILL);
    while (wait(NULL) > 0) continue;
    return 0;
}
