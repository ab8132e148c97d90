/* Locks in a program that has one thread. Starting another is refused. */
#include "library.h"

/* functions: pthread_mutex_init pthread_mutex_destroy pthread_mutex_lock pthread_mutex_trylock
     pthread_mutex_unlock pthread_mutexattr_init pthread_mutexattr_destroy
     pthread_mutexattr_settype pthread_cond_init pthread_cond_destroy pthread_cond_signal
     pthread_cond_broadcast pthread_once call_once
   exact: works as with one thread
   gaps: waits for ever */

/* As glibc lays it out, since its static initialisers set `kind`. */
typedef struct { int taken, unused[3], kind; } mutex;
enum { DESTROYED = -1, NORMAL, RECURSIVE, ERROR_CHECKING };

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

int pthread_mutex_destroy(mutex *lock) {
    if (lock->taken)
        return EBUSY;
    lock->kind = DESTROYED;
    return 0;
}

int pthread_mutex_trylock(mutex *lock) {
    if (lock->kind == DESTROYED)
        return EINVAL;
    int busy = (lock->taken != 0) & (lock->kind != RECURSIVE);
    lock->taken += !busy;
    return busy * EBUSY;
}

int pthread_mutex_lock(mutex *lock) {
    int error = pthread_mutex_trylock(lock);
    if (error != EBUSY)
        return error;
    if (lock->kind != ERROR_CHECKING)
        __builtin_refuse("waiting for a mutex that is already locked");
    return EDEADLK;
}

int pthread_mutex_unlock(mutex *lock) {
    if (lock->kind == DESTROYED)
        return EINVAL;
    int idle = lock->taken == 0;
    lock->taken -= !idle;
    return (idle & ((lock->kind == RECURSIVE) | (lock->kind == ERROR_CHECKING))) * EPERM;
}

int pthread_once(int *done, void (*function)(void)) {
    enum { NOT_BEGUN, RUNNING, DONE };
    if (*done == RUNNING)
        __builtin_refuse("waiting for a function that runs once, from inside it");
    if (*done == NOT_BEGUN)
        *done = RUNNING, function(), *done = DONE;
    return 0;
}

void call_once(int *done, void (*function)(void)) { pthread_once(done, function); }

/* Nobody can be waiting. glibc still looks. */
typedef struct { long unused[4]; int size, waiters; long signals; } condition;

int pthread_cond_init(condition *own, const void *attributes) { return *own = (condition){0}, 0; }

int pthread_cond_signal(condition *own) {
    if (own->waiters)
        __builtin_refuse("a condition variable that was not initialised");
    return 0;
}

int pthread_cond_broadcast(condition *own) { return pthread_cond_signal(own); }
int pthread_cond_destroy(condition *own) { return pthread_cond_signal(own); }
