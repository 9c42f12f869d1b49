// Credentials and TLS, against a real broker, with keys that are made for each test.
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "eval/pool/nats/dial.h"
#include "eval/pool/nats/link.h"
#include "tests/eval/pool/nats/rig.h"

static bool connects(Rig *rig, const char *url) {
  rig->queue.url = url;
  Link *link = link_open(&rig->queue, &test_error);
  if (link) assert_lacks(link_url(link), "@");
  link_close(link);
  return link != NULL;
}

static const char *url_with(const Rig *rig, const char *start) {
  return text_format(test_arena, "%s127.0.0.1:%d", start, rig->broker.port);
}

TEST(a_bad_url_is_refused_without_being_shown) {
  static const char *const bad[] = {"nats://",
                                    "nats://:4222",
                                    "nats://u:hunter2@",
                                    "http://u:hunter2@host",
                                    "host:hunter2",
                                    "nats://u:hunter2@h:0",
                                    "h:65536",
                                    "h:1/hunter2",
                                    "u:1#hunter2@h",
                                    "u:1?hunter2@h",
                                    "hunter2,x@host:1",
                                    "nats://u:1,hunter2@host",
                                    "h,,h",
                                    "[]:1",
                                    "two words"};
  for (size_t i = 0; i < COUNT(bad); i++) {
    QueueAddress address;
    assert_fails(address_parse(&address, test_arena, bad[i], &test_error), "--queue takes");
    assert_lacks(test_error.message, "hunter2");
  }
}

TEST(a_url_is_shown_without_its_secrets) {
  QueueAddress address;
  assert_ok(address_parse(&address, test_arena, "u:p%40s@one, tls://u:p@[::1]:5/", &test_error));
  assert_string_equal(texts_join(test_arena, address.servers, ","), "nats://one,tls://[::1]:5");
  assert_string_equal(address.login.password, "p@s");
}

TEST(a_password_comes_from_the_url_or_the_environment) {
  Rig *rig = rig_start("authorization { user: ada, password: 'hunter,\"2\\' }");
  assert_fails(connects(rig, rig->broker.url), "check the credentials");
  assert_fails(connects(rig, url_with(rig, "nats://ada:hunter3@")), "Authorization Violation");
  assert_lacks(test_error.message, "hunter");
  assert_ok(connects(rig, url_with(rig, "nats://ada:hunter%2C\"2\\@")));
  Daemon *worker = HIRE(rig, .name = "w");
  rig->queue.url = rig->broker.url;
  setenv("NATS_USER", "ada", true);
  setenv("NATS_PASSWORD", "hunter,\"2\\", true);
  Pool *pool = rig_client(rig);
  submit(pool, "", NULL);
  next_success(pool);
  assert_int_equal(daemon_count(worker, "hunter"), 0);
}

TEST(so_does_a_token) {
  Rig *rig = rig_start("authorization { token: hunter2 }");
  assert_fails(connects(rig, url_with(rig, "hunter3@")), "check the credentials");
  assert_ok(connects(rig, url_with(rig, "hunter2@")));
  setenv("NATS_TOKEN", "hunter2", true);
  assert_ok(connects(rig, rig->broker.url));
}

TEST(the_permissions_in_the_manual_are_enough) {
  const char *manual = test_read("docs/clusters.md");
  const char *start = strstr(manual, "    authorization {");
  assert_non_null(start);
  setenv("KERNELITE_PASSWORD", "hunter2", true);
  Rig *rig = rig_start(str_copy(test_arena, str_between(start, strstr(start, "\n\n"))));
  rig->queue.url = url_with(rig, "kernelite:hunter2@");
  HIRE(rig, .name = "w");
  Pool *pool = rig_client(rig);
  submit(pool, "", NULL);
  next_success(pool);
  assert_string_equal(buffer_text(&rig->notices), "");
}

TEST(an_account_without_jetstream_is_told_so) {
  Rig *rig = rig_start("accounts { plain { users: [{ user: ada, password: hunter2 }] } }");
  rig->queue.url = url_with(rig, "ada:hunter2@");
  assert_fails(rig_try_client(rig, (PoolConfig){0}), "JetStream");
}

TEST(an_account_may_limit_its_streams_or_have_no_memory) {
  static const char *const limits[] = {
      "max_mem: 0, max_file: 100MB", "max_mem: 10MB, max_file: 100MB, max_bytes_required: true",
      "max_mem: 0, max_file: 1GB, max_bytes_required: true, disk_max_stream_bytes: 20MB"};
  for (size_t i = 0; i < COUNT(limits); i++) {
    Rig *rig = rig_start(text_format(
        test_arena, "accounts { a { jetstream { %s }, users: [{ user: u, password: p }] } }",
        limits[i]));
    rig->queue.url = url_with(rig, "u:p@");
    HIRE(rig, .name = "w");
    Pool *pool = rig_client(rig);
    submit(pool, "", NULL);
    next_success(pool);
  }
}

static void run_in(const char *folder, const char *command) {
  const char *script = text_format(test_arena, "cd \"$0\" && %s", command);
  Daemon *shell =
      daemon_start(test_arena, (const char *[]){"sh", "-c", script, folder, NULL}, NULL);
  if (daemon_stop(shell, 0) != 0) FAIL_TEST("%s: %s", command, daemon_log(test_arena, shell));
}

// NAME.pem, signed by itself, and NAME.key.
static void make_certificate(const char *folder, const char *name, const char *host) {
  run_in(folder, text_format(test_arena,
                             "openssl req -x509 -newkey ed25519 -nodes -subj /CN=%s -addext "
                             "subjectAltName=%s -keyout %s.key -out %s.pem",
                             name, host, name, name));
}

static Rig *start_with_tls(const char *folder, const char *host, const char *more) {
  make_certificate(folder, "broker", host);
  return rig_start(text_format(test_arena,
                               "tls { cert_file: '%s/broker.pem', key_file: '%s/broker.key', "
                               "timeout: 30\n%s }",
                               folder, folder, more));
}

static void name_file(const char *variable, const char *folder, const char *name) {
  setenv(variable, path_join(test_arena, folder, name), true);
}

TEST(both_ends_of_tls_are_verified) {
  const char *folder = test_folder();
  make_certificate(folder, "user", "DNS:user");
  Rig *rig =
      start_with_tls(folder, "IP:127.0.0.1",
                     text_format(test_arena, "verify: true, ca_file: '%s/user.pem'", folder));
  const char *url = url_with(rig, "tls://");
  assert_fails(connects(rig, url), "check $NATS_CA");
  name_file("NATS_CA", folder, "user.key");
  assert_fails(connects(rig, url), "holds no certificate");
  name_file("NATS_CA", folder, "broker.pem");
  assert_fails(connects(rig, url), "$NATS_CERT");
  name_file("NATS_CERT", folder, "user.pem");
  assert_fails(connects(rig, url), "go together");
  name_file("NATS_KEY", folder, "user.key");
  assert_ok(connects(rig, url));
}

TEST(a_certificate_for_another_host_is_refused) {
  const char *folder = test_folder();
  Rig *rig = start_with_tls(folder, "DNS:elsewhere.invalid", "");
  name_file("NATS_CA", folder, "broker.pem");
  assert_fails(connects(rig, url_with(rig, "tls://")), "certificate names this host");
}

// The broker's own address, in a form that does not count as this machine.
static const char *as_if_remote(const Rig *rig, const char *start) {
  return text_format(test_arena, "%s[::ffff:127.0.0.1]:%d", start, rig->broker.port);
}

TEST(another_machine_needs_tls_unless_the_network_is_trusted) {
  Rig *rig = rig_start("authorization { token: hunter2 }");
  assert_fails(connects(rig, as_if_remote(rig, "hunter2@")), "--trusted-network");
  assert_fails(connects(rig, "hunter2@localhost,broker.invalid"), "without TLS");
  rig->queue.trusted_network = true;
  assert_ok(connects(rig, as_if_remote(rig, "hunter2@")));
}

TEST(another_machine_must_refuse_strangers_whatever_credentials_are_given) {
  for (int guarded = 0; guarded <= 1; guarded++) {
    const char *folder = test_folder();
    Rig *rig = start_with_tls(folder, "DNS:[::ffff:127.0.0.1]",
                              guarded ? "}\nauthorization { token: hunter2" : "");
    name_file("NATS_CA", folder, "broker.pem");
    bool connected = connects(rig, as_if_remote(rig, "tls://hunter2@"));
    if (guarded)
      assert_ok(connected);
    else
      assert_fails(connected, "lets anyone in");
  }
}

TEST(tls_is_not_given_up_for_a_broker_without_it) {
  Rig *rig = rig_start("");
  assert_fails(connects(rig, url_with(rig, "tls://")), "does not require TLS");
}

// Base 32 or 64, with no padding.
static const char *spell(Str bytes, const char *digits, int width) {
  Buffer text = {.arena = test_arena};
  for (size_t bit = 0; bit < 8 * bytes.size; bit += (size_t)width) {
    int digit = 0;
    for (size_t at = bit; at < bit + (size_t)width; at++)
      digit = digit << 1 | (at / 8 < bytes.size && bytes.data[at / 8] >> (7 - at % 8) & 1);
    buffer_putc(&text, digits[digit]);
  }
  return buffer_text(&text);
}

static const char *base64(Str bytes) {
  return spell(bytes, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_", 6);
}

// A prefix, the last 32 bytes of the file, and their CRC-16.
static const char *spell_nkey(Str prefix, const char *path) {
  Str file;
  assert_ok(file_read(&file, test_arena, path, KIB, &test_error));
  Buffer bytes = {.arena = test_arena};
  buffer_append(&bytes, prefix);
  buffer_append(&bytes, (Str){file.data + file.size - 32, 32});
  unsigned crc = 0;
  for (size_t i = 0; i < 8 * bytes.size; i++)
    crc = crc << 1 ^ ((crc >> 15 ^ (unsigned)bytes.data[i / 8] >> (7 - i % 8)) & 1 ? 0x1021 : 0);
  buffer_append(&bytes, (Str){(char[]){(char)crc, (char)(crc >> 8)}, 2});
  return spell(buffer_str(&bytes), "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 5);
}

typedef struct {
  const char *seed, *public_key;
} Nkey;

// `role` is 'O' for an operator, 'A' for an account or 'U' for a user.
static Nkey make_nkey(char role) {
  const char *folder = test_folder();
  run_in(folder, "openssl genpkey -algorithm ed25519 -outform DER -out seed && "
                 "openssl pkey -inform DER -in seed -pubout -outform DER -out public");
  int received = role - 'A';
  // Every seed is spelt as a user's, since the library signs with no operator's.
  char seed[] = {(char)(('S' - 'A') << 3 | ('U' - 'A') >> 2), 0};
  return (Nkey){spell_nkey((Str){seed, 2}, path_join(test_arena, folder, "seed")),
                spell_nkey((Str){&(char){(char)(received << 3)}, 1},
                           path_join(test_arena, folder, "public"))};
}

static void name_text(const char *variable, const char *text) {
  setenv(variable, test_write(test_folder(), "secret", text), true);
}

TEST(an_nkey_signs_in) {
  Nkey user = make_nkey('U');
  Rig *rig = rig_start(
      text_format(test_arena, "authorization { users: [{ nkey: %s }] }", user.public_key));
  assert_fails(connects(rig, rig->broker.url), "check the credentials");
  setenv("NATS_NKEY", user.seed, true);
  assert_fails(connects(rig, rig->broker.url), "$NATS_NKEY must name a file");
  assert_lacks(test_error.message, user.seed);
  name_text("NATS_NKEY", user.seed);
  assert_fails(connects(rig, rig->broker.url), "its public key");
  name_text("NATS_NKEY", text_format(test_arena, "%s\r\n%s\r\n", user.seed, user.public_key));
  assert_ok(connects(rig, rig->broker.url));
}

static const char *make_jwt(Nkey issuer, Nkey subject, const char *type) {
  const char *claims = test_json(text_format(
      test_arena,
      "{'iss': '%s', 'sub': '%s', 'nats': {'type': '%s', 'version': 2, 'subs': -1, 'data': -1, "
      "'payload': -1, 'limits': {'conn': -1, 'subs': -1, 'data': -1, 'payload': -1}}}",
      issuer.public_key, subject.public_key, type));
  const char *header = test_json("{'typ': 'JWT', 'alg': 'ed25519-nkey'}");
  const char *text =
      text_format(test_arena, "%s.%s", base64(str_of(header)), base64(str_of(claims)));
  unsigned char *signature;
  int size;
  assert_int_equal(nats_Sign(issuer.seed, text, &signature, &size), NATS_OK);
  text = text_format(test_arena, "%s.%s", text, base64((Str){(char *)signature, (size_t)size}));
  free(signature);
  return text;
}

TEST(a_creds_file_signs_in) {
  Nkey boss = make_nkey('O'), system = make_nkey('A'), team = make_nkey('A'), user = make_nkey('U');
  Rig *rig = rig_start(text_format(
      test_arena,
      "operator: %s\nsystem_account: %s\nresolver: MEMORY\nresolver_preload { %s: %s, %s: %s }",
      make_jwt(boss, boss, "operator"), system.public_key, system.public_key,
      make_jwt(boss, system, "account"), team.public_key, make_jwt(boss, team, "account")));
  assert_fails(connects(rig, rig->broker.url), "check the credentials");
  name_text("NATS_CREDS",
            text_format(test_arena,
                        "-----BEGIN NATS USER JWT-----\n%s\n------END NATS USER JWT------\n\n"
                        "-----BEGIN USER NKEY SEED-----\n%s\n------END USER NKEY SEED------\n",
                        make_jwt(team, user, "user"), user.seed));
  assert_ok(connects(rig, rig->broker.url));
}
