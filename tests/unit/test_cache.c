#include "h5mount/budget.h"
#include "h5mount/cache.h"
#include "h5mount/limits.h"
#include "h5mount/settings.h"
#include "h5mount/share.h"

#include <errno.h>

#define THREADS 4
#define KEYS 50
#define VALUE_BYTES MIB

typedef struct {
    Shared shared;
    uint64_t number;
} Value;
DEFINE_SHARED(Value)

static atomic_int loads, alive;

static void value_clear(void *self G_GNUC_UNUSED) {
    alive--;
}

static void *load(Job *job G_GNUC_UNUSED, void *number, Error *error G_GNUC_UNUSED) {
    Value *value = shared_new(sizeof *value, value_clear);
    value->shared.bytes = VALUE_BYTES;
    value->number = *(uint64_t *)number;
    loads++;
    alive++;
    g_thread_yield();
    return value;
}

static void get(Cache *cache, uint64_t number) {
    Error error;
    g_autoptr(Value) value = cache_get(&(Job){0}, cache, (Key){number, 0}, load, &number, &error);
    g_assert_cmpuint(value->number, ==, number);
}

static void *get_many(void *cache) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 40 * KEYS; i++)
        get(cache, (uint64_t)g_rand_int_range(random, 0, KEYS));
    return NULL;
}

static void run_threads(Cache *cache) {
    pthread_t threads[THREADS];
    loads = 0;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, get_many, cache);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void test_loads_once(void) {
    static Cache cache = CACHE_INIT_AS("test", CACHE_BLOCKS);
    budget_set(2 * KEYS * VALUE_BYTES);
    run_threads(&cache);
    g_assert_cmpint(loads, ==, KEYS);
}

static void test_keeps_to_budget(void) {
    static Cache cache = CACHE_INIT_AS("test", CACHE_BLOCKS);
    budget_set(10 * VALUE_BYTES);
    run_threads(&cache);
    g_assert_cmpint(loads, >, KEYS);
    get(&cache, KEYS);
    g_assert_cmpint(alive, <=, 10);
}

static void test_evicts_least_recent(void) {
    static Cache cache = CACHE_INIT_AS("test", CACHE_BLOCKS);
    budget_set(3 * VALUE_BYTES);
    loads = 0;
    for (const char *number = "121312"; *number; number++)
        get(&cache, (uint64_t)*number);
    g_assert_cmpint(loads, ==, 4);
}

static void test_caches_share_the_budget(void) {
    static Cache first = CACHE_INIT_AS("first", CACHE_BLOCKS);
    static Cache second = CACHE_INIT_AS("second", CACHE_BLOCKS);
    static Cache records = CACHE_INIT("records");
    budget_set(4 * VALUE_BYTES);
    get(&records, 0);
    get(&first, 0);
    get(&first, 1);
    g_autoptr(Value) pinned = cache_peek(&first, (Key){0, 0});
    g_assert_nonnull(pinned);
    for (uint64_t number = 0; number < KEYS; number++)
        get(&second, number);
    g_assert_null(cache_peek(&first, (Key){1, 0}));
    loads = 0;
    get(&first, 0);
    get(&records, 0);
    g_assert_cmpint(loads, ==, 0);
}

static bool is_always_cancelled(const Job *job G_GNUC_UNUSED) {
    return true;
}

static void test_loads_make_room_and_wait(void) {
    static Cache cache = CACHE_INIT_AS("test", CACHE_BLOCKS);
    budget_set(100 * MIB);
    Job job = {.is_cancelled = is_always_cancelled};
    Error error;
    get(&cache, 0);
    g_assert_true(budget_reserve(&job, 200 * MIB, &error));
    g_assert_null(cache_peek(&cache, (Key){0, 0}));
    g_assert_false(budget_reserve(&job, 50 * MIB, &error));
    g_assert_cmpint(error.code, ==, EINTR);
    g_assert_true(budget_reserve(&job, MIB, &error));
    budget_release(MIB);
    budget_release(200 * MIB);
}

static void test_passes_take_turns(void) {
    budget_set(100 * MIB);
    g_autoptr(Share) first_share = share_new();
    g_autoptr(Share) second_share = share_new();
    Job first = {.share = first_share};
    Job second = {.share = second_share, .is_cancelled = is_always_cancelled};
    Demand held = {.bytes = 90 * MIB};
    Demand claim = held;
    Error error;
    g_assert_true(share_enter(&first, &held, &error));
    g_assert_cmpuint(held.bytes, ==, budget_total());
    g_assert_false(share_enter(&second, &claim, &error));
    g_assert_cmpint(error.code, ==, EINTR);

    /* Once the first stands still, the second is let in beside it. */
    share_leave(&first, &held);
    second.is_cancelled = NULL;
    g_assert_true(share_enter(&second, &claim, &error));
    g_assert_cmpuint(claim.bytes, ==, budget_total() / 2);
    share_leave(&second, &claim);
}

/* A job that is always cancelled fails if it has to wait. */
static void test_jumping_takes_no_turn(void) {
    budget_set(100 * MIB);
    for (int jumper = 0; jumper < 2; jumper++) {
        Job jobs[2];
        Demand claims[2];
        for (int i = 0; i < 2; i++) {
            jobs[i] = (Job){.share = share_new(), .is_cancelled = is_always_cancelled};
            claims[i] = (Demand){.bytes = 90 * MIB};
            share_set_jumping(jobs[i].share, i == jumper);
            g_assert_true(share_enter(&jobs[i], &claims[i], &(Error){0}));
        }
        for (int i = 0; i < 2; i++) {
            share_leave(&jobs[i], &claims[i]);
            shared_unref(jobs[i].share);
        }
    }
}

/* Thinner parts would have each read decode its chunks several times. A budget that cannot be
 * divided is also not waited for. */
static void test_no_part_is_thinner_than_a_read(void) {
    for (uint64_t mebibytes = 2; mebibytes <= 4; mebibytes += 2) {
        budget_set(mebibytes * MIB);
        Job jobs[6];
        Demand claims[G_N_ELEMENTS(jobs)];
        for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
            jobs[i] = (Job){.share = share_new(), .is_cancelled = is_always_cancelled};
            claims[i] = (Demand){.bytes = 16 * MIB};
            share_set_jumping(jobs[i].share, mebibytes > 2);
            g_assert_true(share_enter(&jobs[i], &claims[i], &(Error){0}));
            g_assert_cmpuint(claims[i].bytes, ==, i == 0 ? budget_total() : 2 * MIB);
        }
        for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
            share_leave(&jobs[i], &claims[i]);
            shared_unref(jobs[i].share);
        }
    }
}

static void *fail_to_load(Job *job G_GNUC_UNUSED, void *cause, Error *error) {
    loads++;
    error_set(error, *(ErrorCause *)cause, EIO, "line\nbreak");
    return NULL;
}

static void test_remembers_lasting_failures(void) {
    static Cache cache = CACHE_INIT_AS("test", CACHE_BLOCKS);
    budget_set(10 * VALUE_BYTES);
    ErrorCause causes[] = {CAUSE_TRANSIENT, CAUSE_TRANSIENT, CAUSE_OTHER, CAUSE_OTHER};
    loads = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        Error error;
        g_assert_null(cache_get(&(Job){0}, &cache, (Key){0}, fail_to_load, &causes[i], &error));
        g_assert_cmpstr(error.text, ==, "line?break");
    }
    g_assert_cmpint(loads, ==, 3);
}

typedef struct {
    Shared shared;
    void *memory;
} Holder;

static void holder_clear(void *self) {
    budget_free(((Holder *)self)->memory);
}

/* The values say nothing of what they keep alive. */
static void test_charges_what_is_kept_alive(void) {
    static Cache cache = CACHE_INIT_AS("test", CACHE_CONTENTS);
    budget_set(32 * MIB);
    for (uint64_t i = 0; i < 30; i++) {
        Holder *holder = shared_new(sizeof *holder, holder_clear);
        holder->memory = budget_new(&(Job){0}, 10, MIB, &(Error){0});
        g_assert_nonnull(holder->memory);
        cache_put(&cache, key_with_number((Key){0}, i), holder);
        shared_unref(holder);
        g_assert_cmpuint(cache_held, <=, 32 * MIB);
    }
    cache_release_held(0);
    g_assert_cmpuint(cache_held, ==, 0);
}

static void test_one_client_overdraws(void) {
    budget_set(32 * MIB);
    Job first = {.client = 1, .is_cancelled = is_always_cancelled};
    Job second = {.client = 2, .is_cancelled = is_always_cancelled};
    Room rooms[2] = {{0}};
    Error error;
    g_assert_true(room_take(&first, &rooms[0], 40 * MIB, &error));
    g_assert_true(room_take(&first, &rooms[0], 10 * MIB, &error));
    g_assert_true(room_take(&second, &rooms[1], KIB, &error));
    g_assert_false(room_take(&second, &rooms[1], 10 * MIB, &error));
    g_assert_cmpint(error.code, ==, EINTR);
    room_clear(&rooms[0]);
    g_assert_true(room_take(&second, &rooms[1], 40 * MIB, &error));
    room_clear(&rooms[1]);
    g_assert_cmpuint(cache_held, ==, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cache/loads-once", test_loads_once);
    g_test_add_func("/cache/keeps-to-budget", test_keeps_to_budget);
    g_test_add_func("/cache/evicts-least-recent", test_evicts_least_recent);
    g_test_add_func("/cache/remembers-lasting-failures", test_remembers_lasting_failures);
    g_test_add_func("/cache/caches-share-the-budget", test_caches_share_the_budget);
    g_test_add_func("/cache/loads-make-room-and-wait", test_loads_make_room_and_wait);
    g_test_add_func("/cache/passes-take-turns", test_passes_take_turns);
    g_test_add_func("/cache/jumping-takes-no-turn", test_jumping_takes_no_turn);
    g_test_add_func("/cache/no-part-is-thinner-than-a-read", test_no_part_is_thinner_than_a_read);
    g_test_add_func("/cache/charges-what-is-kept-alive", test_charges_what_is_kept_alive);
    g_test_add_func("/cache/one-client-overdraws", test_one_client_overdraws);
    return g_test_run();
}
