/* The half of setjmp and longjmp that C can express. lower/passes/jumps.py has the rest. */

/* functions: longjmp _longjmp siglongjmp
   exact: never makes setjmp return zero */

/* Not null while a jump is under way. */
int *__merger_landing;

/* A jmp_buf points at an int in the frame that filled it, so a jump to a dead frame is a fault. */
void longjmp(int **buffer, int value) {
    int *jump_target = *buffer;
    *jump_target = value | !value;
    __merger_landing = jump_target;
}
