/* The half of setjmp and longjmp that C can express. lower/jumps.py has the other half. */

/* Not null while a jump is under way. */
int *__merger_landing;

/* A jmp_buf points at an int in the frame that filled it, so a jump to a dead frame is a fault. */
void longjmp(int **buffer, int value) {
    int *jump_target = *buffer;
    *jump_target = value | !value;
    __merger_landing = jump_target;
}

void _longjmp(int **buffer, int value) { longjmp(buffer, value); }
void siglongjmp(int **buffer, int value) { longjmp(buffer, value); }
void __longjmp_chk(int **buffer, int value) { longjmp(buffer, value); }
