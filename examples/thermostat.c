/* A thermostat. merger chooses the sensor's readings, and finds ones that run the heater and the
 * cooler together:
 *
 *     merger check examples/thermostat.c
 */
#include <assert.h>

int __VERIFIER_nondet_int(void);

int main(void)
{
    int heating = 0, cooling = 0;
    for (int minute = 0; minute < 3; minute++) {
        int celsius = __VERIFIER_nondet_int();
        if (celsius < 18) {
            heating = 1;
            cooling = 0;
        } else if (celsius > 25) {
            cooling = 1;
        } else {
            heating = cooling = 0;
        }
        assert(!(heating && cooling));
    }
    return 0;
}
