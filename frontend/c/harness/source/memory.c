/* SV-COMP's source of bytes. */
__attribute__((weak)) void __VERIFIER_nondet_memory(void *target, size_t size) {
    __merger_input_bytes(target, size, "__VERIFIER_nondet_memory");
}
