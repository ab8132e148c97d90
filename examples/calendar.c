/* Prints the length of a month. No input makes it fail, and the verdict is `clean`:
 *
 *     merger check examples/calendar.c
 */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static const int days_in[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

int main(void)
{
    char line[8];
    if (fgets(line, sizeof line, stdin) == NULL)
        return 1;

    int month = atoi(line);
    if (month < 1 || month > 12)
        return 1;

    int days = days_in[month - 1];
    int leap_year = getchar() == 'L';
    if (month == 2 && leap_year)
        days++;

    assert(days >= 28 && days <= 31);
    printf("%d days\n", days);
    return 0;
}
