#include "tests/doubles/model/model_server.h"

#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "tests/doubles/model/answer.h"

// Each serves one connection at a time.
enum { THREADS = 32 };

struct ModelServer {
  int listener, stop_fd;
  char url[40];
  pthread_t threads[THREADS];
  pthread_mutex_t accepting; // held by the one thread that waits for a connection
  pthread_mutex_t lock;      // over all that follows
  Arena arena;
  VEC(ScriptedReply) script;
  VEC(SeenRequest) requests;
  Responder *responder;
  void *context;
  size_t waiting, peak;
};

static void require(bool ok, const char *what) {
  if (ok) return;
  perror(what);
  abort();
}

// False if the server is stopping. Otherwise `fd` is ready, or the time is up.
static bool wait_for(const ModelServer *server, int fd, short events, int milliseconds) {
  struct pollfd fds[] = {{server->stop_fd, POLLIN, 0}, {fd, events, 0}};
  while (poll(fds, COUNT(fds), milliseconds) < 0) {
  }
  return !fds[0].revents;
}

static bool is_whole_request(const char *text, size_t size) {
  const char *blank = strstr(text, "\r\n\r\n"), *length = strcasestr(text, "content-length:");
  if (!blank || !length) return blank;
  return size >= (size_t)(blank + 4 - text) + strtoul(strchr(length, ':') + 1, NULL, 10);
}

static bool receive(Buffer *request, const ModelServer *server, int fd) {
  char chunk[16 * KIB];
  while (!is_whole_request(buffer_text(request), request->size)) {
    ssize_t size = wait_for(server, fd, POLLIN, -1) ? read(fd, chunk, sizeof chunk) : 0;
    if (size <= 0) return false;
    buffer_append(request, (Str){chunk, (size_t)size});
  }
  return true;
}

static void add_content(Buffer *prompt, const cJSON *content) {
  if (cJSON_IsString(content)) buffer_printf(prompt, "%s\n", content->valuestring);
  const cJSON *block;
  cJSON_ArrayForEach (block, content) add_content(prompt, json_get(block, "text"));
}

static SeenRequest parse_request(Arena *arena, const char *text) {
  const char *path = text + strcspn(text, "/"), *blank = strstr(text, "\r\n\r\n");
  Error ignored;
  const cJSON *body = json_parse(arena, (Source){"request", blank + 4}, &ignored), *message;
  Buffer prompt = {.arena = arena};
  add_content(&prompt, json_get(body, "system"));
  const cJSON *messages = json_get(body, json_get(body, "input") ? "input" : "messages");
  cJSON_ArrayForEach (message, messages) add_content(&prompt, json_get(message, "content"));
  return (SeenRequest){str_copy(arena, (Str){path, strcspn(path, " ")}),
                       str_copy(arena, str_between(text, blank + 2)), body, buffer_text(&prompt)};
}

static ScriptedReply follow_script(void *context, Arena *arena, const SeenRequest *request,
                                   size_t index) {
  (void)arena, (void)request;
  const ModelServer *server = context;
  if (!server->script.count) return (ScriptedReply){.status = 400, .text = "the script is empty"};
  return server->script.items[MIN(index, server->script.count - 1)];
}

static ScriptedReply record_request(SeenRequest *out, Arena *arena, ModelServer *server,
                                    const char *text) {
  pthread_mutex_lock(&server->lock);
  *out = parse_request(&server->arena, text);
  PUSH(&server->arena, server->requests, *out);
  server->waiting++;
  server->peak = MAX(server->peak, server->waiting);
  ScriptedReply reply = server->responder(server->context, arena, out, server->requests.count - 1);
  pthread_mutex_unlock(&server->lock);
  return reply;
}

// With no length and no chunks, only the protocol's own end marker tells that a body is whole.
static Str format_answer(Arena *arena, Answer answer, ScriptedReply reply) {
  Buffer text = {.arena = arena};
  buffer_printf(&text, "HTTP/1.1 %d Scripted\r\nContent-Type: %s\r\nConnection: close\r\n",
                answer.status, answer.content_type);
  if (reply.header) buffer_printf(&text, "%s\r\n", reply.header);
  buffer_puts(&text, "\r\n");
  buffer_append(&text, (Str){answer.body, strlen(answer.body) / (reply.broken ? 2 : 1)});
  return buffer_str(&text);
}

static void send_all(const ModelServer *server, int fd, Str bytes) {
  while (bytes.size && wait_for(server, fd, POLLOUT, -1)) {
    ssize_t sent = send(fd, bytes.data, bytes.size, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0) return;
    bytes = (Str){bytes.data + sent, bytes.size - (size_t)sent};
  }
}

static void serve(Arena *arena, ModelServer *server, int fd) {
  Buffer text = {.arena = arena};
  if (!receive(&text, server, fd)) return;
  SeenRequest request;
  ScriptedReply reply = record_request(&request, arena, server, buffer_text(&text));
  wait_for(server, fd, POLLRDHUP, (int)(1000 * reply.delay)); // or until the client hangs up
  pthread_mutex_lock(&server->lock);
  server->waiting--;
  pthread_mutex_unlock(&server->lock);
  send_all(server, fd, format_answer(arena, answer_compose(arena, &request, reply), reply));
  if (reply.stalls) wait_for(server, fd, POLLRDHUP, -1);
}

static void *serve_connections(void *context) {
  ModelServer *server = context;
  for (bool running = true; running;) {
    pthread_mutex_lock(&server->accepting);
    running = wait_for(server, server->listener, POLLIN, -1);
    int fd = running ? accept4(server->listener, NULL, NULL, SOCK_CLOEXEC) : -1;
    pthread_mutex_unlock(&server->accepting);
    if (fd < 0) continue;
    Arena arena = {0};
    serve(&arena, server, fd);
    arena_free(&arena);
    close(fd);
  }
  return NULL;
}

static void stop(void *object) {
  ModelServer *server = object;
  eventfd_write(server->stop_fd, 1);
  for (size_t i = 0; i < THREADS; i++) pthread_join(server->threads[i], NULL);
  close(server->listener);
  close(server->stop_fd);
  arena_free(&server->arena);
}

static void listen_on_free_port(ModelServer *server) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof address;
  server->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  require(bind(server->listener, (struct sockaddr *)&address, size) == 0 &&
              listen(server->listener, SOMAXCONN) == 0 &&
              getsockname(server->listener, (struct sockaddr *)&address, &size) == 0,
          "the model server cannot listen");
  snprintf(server->url, sizeof server->url, "http://127.0.0.1:%d/v1", ntohs(address.sin_port));
}

ModelServer *model_server_start(Arena *arena) {
  ModelServer *server = NEW(arena, ModelServer, 1);
  *server = (ModelServer){.stop_fd = eventfd(0, EFD_CLOEXEC),
                          .accepting = PTHREAD_MUTEX_INITIALIZER,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .responder = follow_script,
                          .context = server};
  listen_on_free_port(server);
  for (size_t i = 0; i < THREADS; i++)
    require(pthread_create(&server->threads[i], NULL, serve_connections, server) == 0,
            "the model server cannot start a thread");
  arena_defer(arena, stop, server);
  return server;
}

const char *model_server_url(const ModelServer *server) {
  return server->url;
}

void model_server_add(ModelServer *server, ScriptedReply reply) {
  pthread_mutex_lock(&server->lock);
  PUSH(&server->arena, server->script, reply);
  pthread_mutex_unlock(&server->lock);
}

void model_server_respond_with(ModelServer *server, Responder *responder, void *context) {
  pthread_mutex_lock(&server->lock);
  server->responder = responder;
  server->context = context;
  pthread_mutex_unlock(&server->lock);
}

static size_t read_locked(ModelServer *server, const size_t *field) {
  pthread_mutex_lock(&server->lock);
  size_t value = *field;
  pthread_mutex_unlock(&server->lock);
  return value;
}

size_t model_server_request_count(ModelServer *server) {
  return read_locked(server, &server->requests.count);
}

size_t model_server_peak(ModelServer *server) {
  return read_locked(server, &server->peak);
}

SeenRequest model_server_request(ModelServer *server, size_t index) {
  pthread_mutex_lock(&server->lock);
  SeenRequest none = {.path = "", .headers = "", .prompt = ""};
  SeenRequest request = index < server->requests.count ? server->requests.items[index] : none;
  pthread_mutex_unlock(&server->lock);
  return request;
}
