/* What the cases of the mini suite share. io.c defines all of it but the two halves. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each case defines these. Some input makes bad fail at the marked line; none makes good fail. */
void bad(void);
void good(void);

/* Both give 0 at the end of stdin. A number has at most seven characters. */
int read_number(void);
int read_byte(void);

int coin_toss(void);
void show_number(int number);

/* Zeroed heap memory for `count` integers. */
int *new_cells(int count);

/* Conditions whose value cannot be told from a case's own file. */
extern const int ALWAYS;
extern const int WEEK;
extern int switched_on;
extern int dozen;
int is_ready(void);

#endif
