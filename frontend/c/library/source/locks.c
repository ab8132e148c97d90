/* Locks in a program that has one thread. Starting another is refused. */

/* As glibc lays it out, since its static initialisers set `kind`. */
typedef struct { int taken, unused[3], kind; } mutex;
enum { NORMAL, RECURSIVE, ERROR_CHECKING };
enum { EPERM = 1, EBUSY = 16, EDEADLK = 35 };

int pthread_mutexattr_init(int *kind) { return *kind = NORMAL; }
int pthread_mutexattr_destroy(int *kind) { return 0; }

int pthread_mutexattr_settype(int *kind, int wanted) {
    if ((unsigned)wanted > ERROR_CHECKING)
        __builtin_refuse("this kind of mutex");
    *kind = wanted;
    return 0;
}

int pthread_mutex_init(mutex *lock, const int *kind) {
    *lock = (mutex){.kind = kind ? *kind : NORMAL};
    return 0;
}

int pthread_mutex_destroy(mutex *lock) { return (lock->taken != 0) * EBUSY; }

int pthread_mutex_trylock(mutex *lock) {
    int busy = (lock->taken != 0) & (lock->kind != RECURSIVE);
    lock->taken += !busy;
    return busy * EBUSY;
}

int pthread_mutex_lock(mutex *lock) {
    if (!pthread_mutex_trylock(lock))
        return 0;
    if (lock->kind != ERROR_CHECKING)
        __builtin_refuse("waiting for a mutex that is already locked");
    return EDEADLK;
}

int pthread_mutex_unlock(mutex *lock) {
    int idle = lock->taken == 0;
    lock->taken -= !idle;
    return (idle & ((lock->kind == RECURSIVE) | (lock->kind == ERROR_CHECKING))) * EPERM;
}

int pthread_once(int *done, void (*function)(void)) {
    if (!*done) {
        *done = 1;
        function();
    }
    return 0;
}

void call_once(int *done, void (*function)(void)) { pthread_once(done, function); }

/* Nobody can be waiting. */
int pthread_cond_init(void *condition, const void *attributes) { return 0; }
int pthread_cond_destroy(void *condition) { return 0; }
int pthread_cond_signal(void *condition) { return 0; }
int pthread_cond_broadcast(void *condition) { return 0; }
