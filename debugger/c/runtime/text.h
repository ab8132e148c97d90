/* What other wrappers use of strings.c. */

/* strnlen, with every check of the bytes that it reads. */
u64 m_length(ptr text, u64 most);
