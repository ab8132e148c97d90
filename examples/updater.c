/* A boot loader takes one-letter commands from a serial line. An image is four blocks, which must
   be verified before they are booted. */
#include <stdio.h>

enum { BLOCKS = 4 };

static void flash_unlock(void) { puts("unlocked"); }
static void flash_lock(void) { puts("locked"); }
static void flash_erase(void) { puts("erased"); }
static void flash_write(int block) { printf("wrote block %d\n", block); }
static void flash_verify(void) { puts("verified"); }
static void boot(void) { puts("booting"); }

int main(void)
{
    int unlocked = 0, erased = 0, written = 0, verified = 0;
    int speed = 0, echo = 0, errors = 0;
    for (int command; (command = getchar()) != EOF;) {
        if (echo)
            putchar(command);
        switch (command) {
        case 'u':
            if (!unlocked)
                flash_unlock();
            unlocked = 1;
            break;
        case 'l':
            if (unlocked)
                flash_lock();
            unlocked = 0;
            break;
        case 'e':
            if (unlocked) {
                flash_erase();
                erased = 1, written = 0, verified = 0;
            }
            break;
        case 'w':
            if (unlocked && erased && written < BLOCKS)
                flash_write(written++);
            break;
        case 'p': /* patches the last block, and forgets to clear `verified` */
            if (unlocked && written == BLOCKS)
                flash_write(BLOCKS - 1);
            break;
        case 'v':
            if (!unlocked && written == BLOCKS) {
                flash_verify();
                verified = 1;
            }
            break;
        case 'b':
            if (!unlocked && verified) {
                boot();
                return 0;
            }
            break;
        case '+':
            if (speed < 7)
                speed++;
            break;
        case '-':
            if (speed > 0)
                speed--;
            break;
        case 'o':
            echo = !echo;
            break;
        default:
            if (++errors > 5)
                return 1;
        }
    }
    return 0;
}
