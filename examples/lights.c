/* Thirty light switches make more than a billion paths. With merging the search ends and the
 * verdict is `clean`; without, it runs into any time limit:
 *
 *     merger check examples/lights.c
 *     merger check examples/lights.c --no-merge --time-limit 10
 */
#include <stdio.h>
#include <stdlib.h>

#define SWITCHES 30
#define SCENES 4

static unsigned scenes[SCENES];

int main(void)
{
    unsigned lit = 0;
    for (int i = 0; i < SWITCHES; i++)
        if (getchar() == '1')
            lit |= 1u << i;

    int scene = rand() % SCENES;
    scenes[scene] = lit;
    printf("Saved as scene %d.\n", scene);
    return 0;
}
