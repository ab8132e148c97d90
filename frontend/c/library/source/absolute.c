/* The least number has no absolute value in its type, and negating it is the same fault. */
int __real_abs(int number);
long __real_labs(long number);

int abs(int number) { return (void)-number, __real_abs(number); }
long labs(long number) { return (void)-number, __real_labs(number); }
long llabs(long number) { return labs(number); }
long imaxabs(long number) { return labs(number); }
