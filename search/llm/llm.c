#include "search/llm/llm.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "search/llm/call.h"

struct Llm {
  Arena arena;
  CURLM *multi;
  VEC(LlmEndpoint *) endpoints;
  LlmCall *calls; // in the order of submission
  Arena notice_arena;
  Texts notices;
  size_t notices_taken;
};

Llm *llm_open(Error *err) {
  CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (code != CURLE_OK)
    return FAIL_NULL(err, ERROR_ENVIRONMENT, "cannot start libcurl: %s", curl_easy_strerror(code));
  Arena arena = {0};
  Llm *llm = NEW(&arena, Llm, 1);
  *llm = (Llm){.arena = arena, .multi = must_allocate(curl_multi_init())};
  return llm;
}

static void drop_call(LlmCall **place) {
  LlmCall *call = *place;
  *place = call->next;
  call_free(call);
}

void llm_close(Llm *llm) {
  if (!llm) return;
  while (llm->calls) drop_call(&llm->calls);
  curl_multi_cleanup(llm->multi);
  curl_global_cleanup();
  arena_free(&llm->notice_arena);
  arena_free(&llm->arena);
}

static LlmEndpoint *find_endpoint(Llm *llm, const Model *model) {
  EACH_VALUE (endpoint, llm->endpoints) {
    const LlmServer *known = &endpoint->model->server;
    if (text_equal(known->id, model->server.id) &&
        text_equal(known->first.url, model->server.first.url))
      return endpoint;
  }
  LlmEndpoint *endpoint = NEW(&llm->arena, LlmEndpoint, 1);
  *endpoint = (LlmEndpoint){model, .quirks = model->server.quirks};
  PUSH(&llm->arena, llm->endpoints, endpoint);
  return endpoint;
}

void llm_submit(Llm *llm, const LlmRequest *request, void *tag) {
  LlmCall **end = &llm->calls;
  while (*end) end = &(*end)->next;
  *end = call_new(request, find_endpoint(llm, request->model), tag);
}

bool llm_cancel(LlmReply *out, Llm *llm, const void *tag) {
  for (LlmCall **place = &llm->calls; *place; place = &(*place)->next) {
    if ((*place)->reply.tag != tag) continue;
    *out = call_cancel(*place);
    drop_call(place);
    return true;
  }
  return false;
}

size_t llm_pending(const Llm *llm) {
  size_t count = 0;
  for (const LlmCall *call = llm->calls; call; call = call->next) count++;
  return count;
}

// Lowers `*deadline` to when a call is next due. True if the caller has something to take.
static bool advance(Llm *llm, double *deadline) {
  transfer_advance_all(llm->multi);
  double now = clock_now();
  bool news = false;
  for (LlmCall *call = llm->calls; call; call = call->next) {
    const char *notice = call_advance(call, llm->multi, now);
    if (notice) PUSH(&llm->notice_arena, llm->notices, text_copy(&llm->notice_arena, notice));
    *deadline = MIN(*deadline, call_deadline(call));
    news |= call->finished || notice;
  }
  return news;
}

static bool sleep_until(Llm *llm, const struct pollfd *fds, size_t count, double deadline,
                        Error *err) {
  SCOPED Arena arena = {0};
  struct curl_waitfd *extra = NEW(&arena, struct curl_waitfd, count + 1);
  for (size_t i = 0; i < count; i++) {
    extra[i].fd = fds[i].fd;
    extra[i].events = (fds[i].events & POLLIN ? CURL_WAIT_POLLIN : 0) |
                      (fds[i].events & POLLOUT ? CURL_WAIT_POLLOUT : 0);
  }
  extra[count] = (struct curl_waitfd){.fd = interrupt_fd(), .events = CURL_WAIT_POLLIN};
  CURLMcode code = curl_multi_poll(llm->multi, extra, count + 1, clock_ms_until(deadline), NULL);
  return code == CURLM_OK ||
         FAIL(err, ERROR_ENVIRONMENT, "cannot wait for the model: %s", curl_multi_strerror(code));
}

bool llm_wait(Llm *llm, struct pollfd *fds, size_t count, double deadline, Error *err) {
  for (bool first = true; interrupt_check(err); first = false) {
    double wake_at = deadline;
    bool news = advance(llm, &wake_at);
    // A new transfer has sent nothing yet, and the caller may stay away for a while.
    if (first) news |= advance(llm, &wake_at);
    // libcurl does not report a hang-up, so poll has the last word.
    bool ready = poll(fds, count, 0) > 0;
    if (news || ready || clock_now() >= deadline) return true;
    if (!sleep_until(llm, fds, count, wake_at, err)) return false;
  }
  return false;
}

bool llm_collect(LlmReply *out, Arena *arena, Llm *llm) {
  for (LlmCall **place = &llm->calls; *place; place = &(*place)->next) {
    if (!(*place)->finished) continue;
    *out = (*place)->reply;
    out->text = text_copy(arena, out->text);
    if (out->refusal) out->refusal = text_copy(arena, out->refusal);
    drop_call(place);
    return true;
  }
  return false;
}

const char *llm_notice(Arena *arena, Llm *llm) {
  if (llm->notices_taken < llm->notices.count)
    return text_copy(arena, llm->notices.items[llm->notices_taken++]);
  arena_free(&llm->notice_arena);
  llm->notices = (Texts){0};
  llm->notices_taken = 0;
  return NULL;
}
