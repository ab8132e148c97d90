// Builds, reverses, sums and frees linked lists.
#include <stdio.h>
#include <stdlib.h>

struct node { struct node *next; int value; };

static struct node *reversed(struct node *list) {
    struct node *done = NULL;
    while (list) {
        struct node *rest = list->next;
        list->next = done;
        done = list;
        list = rest;
    }
    return done;
}

int main(void) {
    long sum = 0;
    for (int round = 0; round < 10000; round++) {
        struct node *list = NULL;
        for (int i = 0; i < 1000; i++) {
            struct node *node = malloc(sizeof *node);
            node->next = list;
            node->value = i;
            list = node;
        }
        for (list = reversed(list); list;) {
            struct node *rest = list->next;
            sum += list->value;
            free(list);
            list = rest;
        }
    }
    printf("%ld\n", sum);
    return 0;
}
