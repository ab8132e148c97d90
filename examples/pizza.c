/* A pizzeria's till. It reads a table number, then one y or n for each topping.
 *
 * Eight toppings make 256 different pizzas, and none of them matters to the bug. Compare:
 *
 *     merger check examples/pizza.c
 *     merger check examples/pizza.c --no-merge
 */
#include <stdio.h>
#include <stdlib.h>

#define TABLES 12

static unsigned bills[TABLES];

static void charge(int table, unsigned cents)
{
    bills[table] = cents;
    printf("Table %d pays %u cents.\n", table, cents);
}

int main(void)
{
    char line[8];
    if (fgets(line, sizeof line, stdin) == NULL)
        return 1;

    int table = atoi(line);
    if (table < 1 || table > TABLES) {
        puts("There is no such table.");
        return 1;
    }

    unsigned cents = 800;
    if (getchar() == 'y') cents += 150; /* mozzarella */
    if (getchar() == 'y') cents += 90;  /* mushrooms */
    if (getchar() == 'y') cents += 80;  /* olives */
    if (getchar() == 'y') cents += 60;  /* onions */
    if (getchar() == 'y') cents += 70;  /* peppers */
    if (getchar() == 'y') cents += 130; /* artichokes */
    if (getchar() == 'y') cents += 110; /* anchovies */
    if (getchar() == 'y') cents += 500; /* pineapple */

    charge(table, cents);
    return 0;
}
