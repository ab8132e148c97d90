/* A program may see __OPTIMIZE__, but glibc must not. It would send calls through inline and
   fortified variants, which do the same, have no place in the user's code, and miss the replay's
   stand-ins. */
#pragma push_macro("__OPTIMIZE__")
#undef __OPTIMIZE__
#include_next <features.h>
#pragma pop_macro("__OPTIMIZE__")
