/* What other wrappers use of strings.c. An element has `width` bytes: 1, or 4 if it is wide. */

/* strnlen or wcsnlen, with every check of the bytes that it reads. */
u64 m_length_of(ptr text, u64 most, int width);
u64 m_length(ptr text, u64 most); /* of bytes */

/* The next element of a text that is being read from its start, checked. */
u32 m_element(ptr text, u64 index, int width);
